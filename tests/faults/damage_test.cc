#include <random>
#include <set>

#include "exampled/proto/protocol.pb.h"
#include "storage/maintenance/offline.h"
#include "storage/sqlite/folder.h"
#include "storage/sqlite/format.h"
#include "tests/faults/workload.h"
#include "tests/support/files.h"
#include "tests/support/test.h"

namespace exampled::storage {
namespace {

using Names = std::vector<std::string>;

const std::string& SoundFile() {
  static const std::string file = [] {
    const Scratch scratch;
    {
      const OpenStore open = VALUE(OpenStore::Open(scratch.path()));
      for (const Step& step : Workload()) REQUIRE_OK(step.run(open));
    }
    return ReadFile(DatabasePath(scratch.path()));
  }();
  return file;
}

// Returns the records among the facts, each as its position, token and example.
std::set<std::string> RecordsIn(const Facts& facts) {
  std::set<std::string> records;
  for (const auto& [name, value] : facts) {
    if (name.starts_with("read of") && name.find(", record") != std::string::npos)
      records.insert(value);
  }
  return records;
}

// Checks that every answer is right or reports damage. Returns whether opening the store or the
// integrity check found damage.
bool IsReported(const std::string& folder) {
  const StatusOr<OpenStore> open = OpenStore::Open(folder);
  if (!open.ok()) {
    CHECK_ERROR(open, kDataLoss, "--repair");
    return true;
  }
  // This write uses up the free pages, in case the damaged free list names a page that is in use.
  const std::string report(100'000, 'r');
  const Status written = open->store->Write(
      [&](Writer& writer) { writer.workers().SetLastRun("w", report).IgnoreError(); });
  CHECK((written.ok() || absl::IsDataLoss(written)));
  const Facts& expected = ExpectedFacts().back();
  const Facts facts = open->CollectFacts();
  bool reported = false;
  for (const auto& [name, value] : facts) {
    if (value == "error: DATA_LOSS") {
      reported = true;
    } else if (!expected.contains(name) || expected.at(name) != value) {
      FAIL(name << " is wrong: " << value.substr(0, 50));
    }
  }
  const bool found_by_check = !VALUE(open->Problems()).empty();
  CHECK((reported ? found_by_check : facts.size() == expected.size()));
  return found_by_check;
}

struct Repaired {
  Facts facts;
  Names dropped;
  size_t lost_records = 0;
};

// Repairs the store, and checks that the result is sound, accepts writes, and has no record that
// was not there before.
Repaired RepairAndLook(const std::string& folder) {
  Repaired repaired{.dropped = VALUE(Repair(folder))};
  const OpenStore open = VALUE(OpenStore::Open(folder));
  CHECK(VALUE(open.Problems()) == Names());
  repaired.facts = open.CollectFacts();
  const std::set<std::string> before = RecordsIn(ExpectedFacts().back());
  const std::set<std::string> after = RecordsIn(repaired.facts);
  CHECK(std::ranges::includes(before, after));
  repaired.lost_records = before.size() - after.size();
  if (repaired.facts != ExpectedFacts().back()) CHECK(!repaired.dropped.empty());
  REQUIRE_OK(open.store->Write([](Writer& writer) { REQUIRE_OK(writer.Create("new")); }));
  return repaired;
}

}  // namespace

TEST_CASE("A flipped bit is reported and never served and repair puts it right") {
  std::mt19937 random(1);
  const size_t pages = SoundFile().size() / kPageBytes;
  size_t flips = 0;
  size_t in_padding = 0;
  size_t reported = 0;
  for (; flips < pages * (FullSize() ? 150 : 2); ++flips) {
    std::string file = SoundFile();
    // The pages take turns. Most flips hit bytes that are in use, and some hit the page's header.
    const size_t page = flips % pages * kPageBytes;
    size_t at = page + random() % (random() % 5 == 0 ? page == 0 ? 120 : 16 : kPageBytes);
    for (int tries = random() % 4 * 500; file[at] == 0 && at >= page + 120 && tries > 0; --tries)
      at = page + random() % kPageBytes;
    in_padding += file[at] == 0 && at >= page + 120;
    file[at] = static_cast<char>(file[at] ^ 1 << random() % 8);
    CAPTURE(at / kPageBytes, at % kPageBytes);
    const Scratch served;
    served.Write(kDatabaseFile, file);
    reported += IsReported(served.path());
    const Scratch stopped;
    stopped.Write(kDatabaseFile, file);
    CHECK(Differences(RepairAndLook(stopped.path()).facts, ExpectedFacts().back()) == Names());
  }
  CHECK(reported > (flips - in_padding) * 3 / 4);
  ReportCount(flips, fmt::format("flipped bits, of which {} hit bytes that matter", reported));
}

TEST_CASE("A page of zeros or noise is reported and never served and the rest is saved") {
  std::mt19937 random(1);
  const size_t pages = SoundFile().size() / kPageBytes;
  size_t heavy_losses = 0;
  for (size_t i = 0; i < 2 * pages; ++i) {
    std::string file = SoundFile();
    const size_t page = i / 2;
    std::generate_n(&file[page * kPageBytes], kPageBytes,
                    [&] { return i % 2 == 0 ? 0 : random(); });
    CAPTURE(page, i % 2);
    const Scratch served;
    served.Write(kDatabaseFile, file);
    IsReported(served.path());
    const Scratch stopped;
    stopped.Write(kDatabaseFile, file);
    heavy_losses += RepairAndLook(stopped.path()).lost_records > 25;
  }
  // Three pages cause heavy losses, with zeros and with noise: the one with the collections' names,
  // the one with the directories of all these chunks, and the first of the chunk that compaction
  // has packed with small records.
  CHECK(heavy_losses == 6);
  ReportCount(2 * pages, "ruined pages");
}

TEST_CASE("A sector of zeros is reported and never served even where it has the checksum") {
  constexpr size_t kSector = 512;
  size_t sectors = 0;
  for (size_t end = kPageBytes; end <= SoundFile().size();
       end += FullSize() ? kSector : kPageBytes, ++sectors) {
    CAPTURE(end / kPageBytes, end % kPageBytes);
    const Scratch scratch;
    const std::string file = std::string(SoundFile()).replace(end - kSector, kSector, kSector, 0);
    scratch.Write(kDatabaseFile, file);
    IsReported(scratch.path());
    scratch.Write(kDatabaseFile, file);
    RepairAndLook(scratch.path());
  }
  ReportCount(sectors, "zeroed sectors");
}

TEST_CASE("Without the list of collections repair saves their records under new names") {
  const Scratch scratch;
  const std::string path = scratch.Write(kDatabaseFile, SoundFile());
  const int64_t page =
      VALUE(VALUE(Database::Open(path, Database::Access::kWrite))
                ->Number(0, "SELECT rootpage FROM sqlite_schema WHERE name = 'collections'"));
  std::string file = SoundFile();
  file.replace((page - 1) * kPageBytes, kPageBytes, kPageBytes, 0);
  scratch.Write(kDatabaseFile, file.replace(0, kPageBytes, kPageBytes, 0));
  CHECK_THAT(VALUE(Repair(scratch.path())).front(), Contains("now in \"recovered-1\""));
  const OpenStore open = VALUE(OpenStore::Open(scratch.path()));
  std::set<std::string> saved;
  for (const char* name : {"recovered-1", "recovered-2"}) {
    Scan scan = VALUE(open.reader->Plan(name, wire::Selection(), 0));
    REQUIRE_OK(open.reader->Advance(scan, [&](const Record& record) {
      saved.insert(fmt::format("{} {} {}", record.position, record.producer_token, record.example));
      return true;
    }));
  }
  CHECK((saved == RecordsIn(ExpectedFacts().back())));
}

TEST_CASE("A file that is cut short anywhere is reported and what is left is saved") {
  size_t cuts = 0;
  size_t lost_before = SIZE_MAX;
  for (size_t size = 0; size < SoundFile().size(); size += size < 2     ? 1
                                                           : FullSize() ? 1024 - size % 1024
                                                                        : 14'000) {
    CAPTURE(size);
    ++cuts;
    const Scratch scratch;
    scratch.Write(kDatabaseFile, SoundFile().substr(0, size));
    // The last page may end in padding.
    CHECK((IsReported(scratch.path()) || size > SoundFile().size() - kPageBytes));
    scratch.Write(kDatabaseFile, SoundFile().substr(0, size));
    if (size < SoundFile().size() / 2) {
      const StatusOr<Names> dropped = Repair(scratch.path());
      CHECK((dropped.ok() ? !dropped->empty() : absl::IsDataLoss(dropped.status())));
      continue;
    }
    const size_t lost = RepairAndLook(scratch.path()).lost_records;
    CHECK(lost <= std::exchange(lost_before, lost));
  }
  CHECK(lost_before < 25);
  ReportCount(cuts, "files cut short");
}

}  // namespace exampled::storage
