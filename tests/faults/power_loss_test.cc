#include "storage/sqlite/folder.h"
#include "storage/sqlite/format.h"
#include "tests/faults/power_cuts.h"
#include "tests/faults/workload.h"
#include "tests/support/files.h"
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
      {"CREATE TABLE records AS SELECT data FROM old_chunks, (SELECT 1 FROM tokens);"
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
