#include <exampled/limits.h>

#include "exampled/proto/protocol.pb.h"
#include "storage/sqlite/folder.h"
#include "storage/sqlite/format.h"
#include "tests/faults/power_cuts.h"
#include "tests/faults/workload.h"
#include "tests/support/files.h"
#include "tests/support/process.h"
#include "tests/support/test.h"

namespace exampled::storage {
namespace {

[[maybe_unused]] const bool kInstalled = (InstallDisks(), true);

// Cuts the power before each sync and after each step, from the store's creation to its closing.
PowerCuts CutEverywhere(bool force_synchronous_normal, int times) {
  ExpectedFacts();
  const Scratch scratch;
  Disk disk(scratch.path());
  disk.force_synchronous_normal = force_synchronous_normal;
  PowerCuts power;
  size_t done = 0;
  const auto cut = [&](bool under_way) {
    for (int i = 0; i < times; ++i) power.Cut(disk, done, under_way);
  };
  disk.before = [&](Disk::Call call) {
    if (call == Disk::Call::kSync) cut(done < Workload().size());
    return Disk::Effect::kDone;
  };
  {
    const OpenStore open = VALUE(OpenStore::Open(scratch.path()));
    for (const Step& step : Workload()) {
      REQUIRE_OK(step.run(open));
      ++done;
      cut(false);
    }
  }
  cut(false);
  return power;
}

// Calls `examine` with what a power cut before each of the syncs in `work` might leave, and returns
// how many syncs there were.
int CutAtEachSync(const Scratch& folder, absl::FunctionRef<void()> work,
                  absl::FunctionRef<void(const OpenStore&)> examine) {
  Disk disk(folder.path());
  std::mt19937 random(1);
  int syncs = 0;
  disk.before = [&](Disk::Call call) {
    for (int i = 0; call == Disk::Call::kSync && i < (FullSize() ? 20 : 2); ++i) {
      const Scratch crash_image;
      disk.WriteCrashImage(crash_image.path(), random);
      const OpenStore open = VALUE(OpenStore::Open(crash_image.path()));
      examine(open);
      CHECK(VALUE(open.Problems()).empty());
    }
    syncs += call == Disk::Call::kSync ? 1 : 0;
    return Disk::Effect::kDone;
  };
  work();
  return syncs;
}

// Returns every record of every collection, with where its producer's token resumes.
std::string AllRecords(const OpenStore& open) {
  wire::CollectionList list;
  REQUIRE_OK(open.reader->List(list));
  std::string all;
  for (const wire::CollectionInfo& collection : list.collections()) {
    std::vector<std::string> tokens;
    for (Scan scan = VALUE(open.reader->Plan(collection.name(), {}, 0)); !scan.caught_up;) {
      REQUIRE_OK(open.reader->Advance(scan, [&](const Record& record) {
        all += fmt::format("{} {}\n", record.position, record.example);
        if (!record.producer_token.empty()) tokens.emplace_back(record.producer_token);
        return true;
      }));
    }
    for (const std::string& token : tokens) {
      wire::Selection after;
      after.set_after(token);
      all += fmt::format("{} {}\n", token,
                         VALUE(open.reader->Plan(collection.name(), after, 0)).point.step);
    }
  }
  return all;
}

Status Change(const OpenStore& open, absl::FunctionRef<Status(Writer&)> change) {
  Status status;
  RETURN_IF_ERROR(open.store->Write([&](Writer& writer) { status = change(writer); }));
  return status;
}

Scan OpenTrainer(const OpenStore& open) {
  wire::Selection selection;
  selection.set_cursor("k");
  Scan scan;
  REQUIRE_OK(Change(open, [&](Writer& writer) -> Status {
    RETURN_IF_ERROR(writer.Create("c"));
    ASSIGN_OR_RETURN(scan, writer.OpenCursor("c", selection, 0));
    return OkStatus();
  }));
  return scan;
}

// Commits a state of five parts, whose bytes and id are all `letter`.
void CommitLargeState(const OpenStore& open, const Scan& scan, char letter) {
  wire::UploadState upload;
  upload.set_collection("c");
  upload.set_cursor("k");
  upload.set_token(scan.Token());
  wire::StatePart& part = *upload.mutable_part();
  part.set_id(letter);
  part.set_total_bytes(5 * kStatePartBytes);
  part.set_data(std::string(kStatePartBytes, letter));
  for (; part.offset() < part.total_bytes(); part.set_offset(part.offset() + kStatePartBytes)) {
    REQUIRE_OK(Change(open, [&](Writer& writer) { return writer.UploadState(upload, 0); }));
    if (open.store->IsCheckpointDue(kCheckpointPages)) REQUIRE_OK(open.store->Checkpoint());
  }
  wire::CommitCursor commit;
  commit.set_collection("c");
  commit.set_cursor("k");
  commit.add_tokens(scan.Token());
  commit.set_uploaded_state(letter);
  REQUIRE_OK(Change(open, [&](Writer& writer) {
    return writer.CommitCursors(std::array{&std::as_const(commit)}, 0);
  }));
}

}  // namespace

TEST_CASE("A power cut at any sync loses nothing that was acknowledged") {
  const PowerCuts power = CutEverywhere(false, FullSize() ? 100 : 3);
  CHECK(power.findings == std::vector<std::string>());
  CHECK(power.cuts > 6 * Workload().size());
  ReportCount(power.cuts, "power cuts");
}

TEST_CASE("The same power cuts do lose commits under synchronous=NORMAL") {
  const PowerCuts power = CutEverywhere(true, FullSize() ? 100 : 1);
  const size_t losses = std::ranges::count_if(power.findings, [](const std::string& finding) {
    return finding.find("lost or wrong") != std::string::npos;
  });
  CHECK(losses > 0);
  ReportCount(losses, fmt::format("of {} power cuts lose commits under NORMAL", power.cuts));
}

TEST_CASE("A commit that a killed process never synced is made safe before it is acknowledged") {
  ExpectedFacts();
  const Scratch scratch;
  Disk disk(scratch.path());
  // With a wall clock that is not set, opening the store writes nothing that would cause a sync.
  const auto open = [&] { return VALUE(Store::Open(scratch.path(), {[] { return 0; }})); };
  const auto create = [](Writer& writer) { REQUIRE_OK(writer.Create("c")); };
  std::unique_ptr<Store> store = open();
  bool killed = false;
  disk.before = [&](Disk::Call call) {
    killed |= call == Disk::Call::kSync;
    return killed ? Disk::Effect::kKilled : Disk::Effect::kDone;
  };
  REQUIRE(!store->Write(create).ok());
  store.reset();
  disk.before = [](Disk::Call /*call*/) { return Disk::Effect::kDone; };
  store = open();
  REQUIRE(VALUE(VALUE(store->NewReader())->Exists("c")));
  REQUIRE_OK(store->Write(create));
  std::mt19937 random(1);
  for (int i = 0; i < 10; ++i) {
    const Scratch crash_image;
    disk.WriteCrashImage(crash_image.path(), random);
    CHECK(VALUE(VALUE(OpenStore::Open(crash_image.path())).reader->Exists("c")));
  }
}

TEST_CASE("The first release's store survives a power cut at each sync of its upgrade") {
  const Scratch folder;
  const Scratch undisturbed;
  for (const Scratch* each : {&folder, &undisturbed}) {
    REQUIRE(exampled::Run({"tar", "-xf", SourcePath("tests/upgrade/format-1/store.tar.xz"), "-C",
                           each->path(), "--no-same-owner", "store.db", "store.db-wal"})
                .status == 0);
  }
  const std::string expected = AllRecords(VALUE(OpenStore::Open(undisturbed.path())));
  REQUIRE(expected.size() > 10'000);
  const auto upgrade = [&] {
    const OpenStore open = VALUE(OpenStore::Open(folder.path()));
    for (storage::PurgePass pass; VALUE(open.store->PurgeStep(pass)) ||
                                  VALUE(open.store->CompactStep()) ||
                                  VALUE(open.store->ShrinkStep(true)) != 0;) {
    }
  };
  const int syncs = CutAtEachSync(
      folder, upgrade, [&](const OpenStore& open) { CHECK((AllRecords(open) == expected)); });
  CHECK(syncs > 6);
  ReportCount(syncs, "syncs in the upgrade of format 1");
  const auto db = VALUE(Database::Open(DatabasePath(folder.path()), Database::Access::kWrite));
  CHECK(VALUE(db->Number(0, "SELECT count(*) FROM tokens")) == 0);
  CHECK(VALUE(db->Number(0, "SELECT count(*) FROM token_blocks")) > 0);
  CHECK_ERROR(CheckVersion(*db, 1), kFailedPrecondition, "newer release, in format 2");
}

TEST_CASE("A power cut at any sync of a large commit leaves the old state or the new one") {
  const Scratch folder;
  {
    const OpenStore open = VALUE(OpenStore::Open(folder.path()));
    for (const char letter : {'a', 'b'}) CommitLargeState(open, OpenTrainer(open), letter);
  }
  std::string allowed = "bc";
  const auto commit = [&] {
    const OpenStore open = VALUE(OpenStore::Open(folder.path()));
    CommitLargeState(open, OpenTrainer(open), 'c');
    allowed = "c";
  };
  const int syncs = CutAtEachSync(folder, commit, [&](const OpenStore& open) {
    const Scan scan = OpenTrainer(open);
    const auto letter = static_cast<char>(scan.large_state.value().id);
    CHECK(allowed.find(letter) != std::string::npos);
    for (size_t offset = 0; offset < 5 * kStatePartBytes; offset += kStatePartBytes)
      CHECK(VALUE(open.reader->ReadStatePart(scan, offset)).find_first_not_of(letter) ==
            std::string::npos);
  });
  CHECK(syncs > 6);
}

TEST_CASE("A migration that is interrupted leaves the old store whole") {
  const Scratch original;
  {
    const OpenStore open = VALUE(OpenStore::Open(original.path()));
    for (const Step& step : Workload()) REQUIRE_OK(step.run(open));
  }
  // These are two migrations that later releases might bring. The second writes more than SQLite's
  // cache holds.
  std::vector<Migration> future(Migrations().begin(), Migrations().end());
  future.push_back({"ALTER TABLE chunks RENAME TO old_chunks", 2});
  future.push_back(
      {"CREATE TABLE records AS SELECT data FROM old_chunks, (SELECT 1 FROM sqlite_schema, "
       "sqlite_schema LIMIT 90);"
       "DROP TABLE old_chunks",
       3});
  size_t old_ones = 0;
  size_t new_ones = 0;
  const auto examine = [&](const std::string& folder) {
    if (const StatusOr<OpenStore> open = OpenStore::Open(folder); open.ok()) {
      ++old_ones;
      CHECK(Differences(open->CollectFacts(), ExpectedFacts().back()).empty());
      CHECK(VALUE(open->Problems()).empty());
      return;
    }
    ++new_ones;
    const auto db = VALUE(Database::Open(DatabasePath(folder), Database::Access::kWrite));
    CHECK(VALUE(CheckVersion(*db, future.size())) == std::ssize(future));
    CHECK(VALUE(db->Number(0, "SELECT integrity_check = 'ok' FROM pragma_integrity_check")) == 1);
    CHECK(VALUE(db->Number(0, "SELECT sum(length(data)) FROM records")) > 7 << 20);
  };

  std::mt19937 random(1);
  // Every write and sync after the first `last` of them fails, and then the power is cut too.
  bool interrupted = true;
  for (int last = 0; interrupted; last += FullSize() || last < 2 ? 1 : 43) {
    const Scratch scratch;
    scratch.Write(kDatabaseFile, ReadFile(DatabasePath(original.path())));
    const Scratch crash_image;
    {
      Disk disk(scratch.path());
      int calls = 0;
      disk.before = [&](Disk::Call call) {
        calls += call != Disk::Call::kRead;
        return calls > last && call != Disk::Call::kRead ? Disk::Effect::kKilled
                                                         : Disk::Effect::kDone;
      };
      PrepareForWriting(
          *VALUE(Database::Open(DatabasePath(scratch.path()), Database::Access::kWrite)), future)
          .IgnoreError();
      disk.WriteCrashImage(crash_image.path(), random);
      interrupted = calls > last;
    }
    examine(scratch.path());
    examine(crash_image.path());
  }
  CHECK(old_ones > 4);
  CHECK(new_ones > 1);
  ReportCount(old_ones + new_ones, "interrupted migrations");
}

}  // namespace exampled::storage
