// Tests of the real daemon under power cuts and disk faults, and on a file system that fills up.
#include "tests/support/daemon.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <thread>

#include "tests/faults/disk.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// A daemon that runs on a simulated disk, whose faults the test plans.
struct DaemonOnDisk : TestDaemon {
  DaemonOnDisk() {
    Stop();
    Start({"env", "LD_PRELOAD=" + Program("failing_disk.so"), "DISK_FOLDER=" + state_dir(),
           "DISK_PLAN=" + scratch.Path("plan")});
  }

  // See tests/programs/failing_disk.cc.
  void Plan(const std::string& plan) const {
    fs::rename(scratch.Write("draft", plan), scratch.Path("plan"));
  }
};

constexpr int kBatch = 4;

// Appends the collection's next batch, of about 200 KB, and adds its records to `stored`.
Status AppendBatch(Client& client, const std::string& collection, int64_t& stored) {
  std::vector<std::string> examples(kBatch);
  std::vector<RecordView> records(kBatch);
  for (int i = 0; i < kBatch; ++i)
    records[i].example = examples[i] = NumberedExample(stored + i, 50'000);
  RETURN_IF_ERROR(client.Append(collection, records).status());
  stored += kBatch;
  return OkStatus();
}

}  // namespace

TEST_CASE("What the daemon has acknowledged or delivered is there after a power cut") {
  int cuts = 0;
  // Eighty syncs reach past the second checkpoint.
  for (int sync = 1; sync < 80; sync += FullSize() ? 1 : 13, ++cuts) {
    CAPTURE(sync);
    DaemonOnDisk daemon;
    const std::vector<std::string> names = {"a", "b", "c"};
    for (const std::string& name : names) daemon.Fill(name, 0, kBatch);
    std::vector<Client> clients;
    for (size_t i = 0; i <= names.size(); ++i)
      clients.push_back(daemon.Connect({.retry_for = 0ms}));
    Reader follower = VALUE(clients.back().Read("a", {.follow = true}));
    const Scratch crash_image;
    daemon.Plan(fmt::format("cut {} {}", sync, crash_image.path()));
    std::vector<int64_t> acknowledged(names.size(), kBatch);
    int64_t delivered = 0;
    {
      std::vector<std::jthread> writers(names.size());
      for (size_t i = 0; i < names.size(); ++i) {
        writers[i] = std::jthread([&, i] {
          while (AppendBatch(clients[i], names[i], acknowledged[i]).ok()) {
          }
        });
      }
      while (follower.Next() != nullptr) ++delivered;
    }
    REQUIRE(daemon.process().Wait().status == kPowerCutStatus);

    fs::remove_all(daemon.state_dir());
    fs::copy(crash_image.path(), daemon.state_dir());
    daemon.Start();
    Client client = daemon.Connect();
    for (size_t i = 0; i < names.size(); ++i) {
      const Numbers found = ReadAll(client, names[i]).numbers;
      CHECK((found == Sequence(0, acknowledged[i]) ||
             found == Sequence(0, acknowledged[i] + kBatch)));
      if (i == 0) CHECK(delivered <= std::ssize(found));
    }
    CHECK(VALUE(client.Check()).problems.empty());
  }
  ReportCount(cuts, "power cuts under the daemon");
}

TEST_CASE("After a failed sync the daemon serves reads and a writer goes on after its restart") {
  DaemonOnDisk daemon;
  daemon.Fill("c", 0, 5);
  Client client = daemon.Connect({.retry_for = 0ms});
  Writer writer = VALUE(client.NewWriter("c"));
  daemon.Plan("sync 1");
  REQUIRE_OK(writer.Append({NumberedExample(5)}));
  CHECK_ERROR(writer.Flush(), kUnavailable, "failed to sync");
  CHECK_THAT(daemon.Ctl({"append", "d", "--retry-for", "0s"}, "{\"n\":1}").err,
             Contains("restart exampled"));
  CHECK(ReadAll(client, "c").numbers == Sequence(0, 5));
  CHECK_THAT(daemon.Ctl({"status"}).err, Contains("restart exampled"));
  CHECK_THAT(daemon.Stop().err, Contains("failed to sync"));
  daemon.Start();
  REQUIRE_OK(writer.Flush());
  CHECK(ReadAll(client, "c").numbers == Sequence(0, 6));
}

TEST_CASE("A failed write refuses one append with its cause and the next is stored") {
  const DaemonOnDisk daemon;
  Client client = daemon.Connect();
  int64_t stored = 0;
  // The daemon checkpoints as it starts, and that must not take the fault. The second append is
  // sure to come after it.
  for (int i = 0; i < 2; ++i) REQUIRE_OK(AppendBatch(client, "c", stored));
  daemon.Plan("write 2");
  CHECK_ERROR(AppendBatch(client, "c", stored), kInternal, "Input/output error");
  REQUIRE_OK(AppendBatch(client, "c", stored));
  CHECK(ReadAll(client, "c").numbers == Sequence(0, stored));
}

TEST_CASE("On a file system that fills up reads go on and appends come back once there is room") {
  SKIP_UNLESS(Run({"unshare", "--mount", "--map-root-user", "true"}).status == 0,
              "it takes a mount namespace");
  const bool floor = GENERATE(true, false);
  TestDaemon daemon(floor ? "" : "min_free_disk = 0");
  daemon.Stop();
  // Only the daemon sees the mount, which disappears when the daemon exits.
  daemon.Start({"unshare", "--mount", "--map-root-user", "sh", "-c",
                R"(mount -t tmpfs -o size=48m tmpfs "$0" && exec "$@")", daemon.state_dir()});
  const std::string ballast =
      fmt::format("/proc/{}/root{}/ballast", daemon.process().pid(), daemon.state_dir());
  const auto take_up = [&](off_t bytes) {
    const Descriptor file(::open(ballast.c_str(), O_WRONLY | O_CREAT, 0600));
    REQUIRE(::ftruncate(file.get(), 0) == 0);
    if (bytes != 0) REQUIRE(::posix_fallocate(file.get(), 0, bytes) == 0);
  };
  Client client = daemon.Connect();
  int64_t stored = 0;
  // The WAL reserves 8 MiB of the 48.
  for (const off_t megabytes : {34, 25, 16, 7}) {
    CAPTURE(floor, megabytes);
    take_up(megabytes << 20);
    const int64_t before = stored;
    Status status;
    while (status.ok()) status = AppendBatch(client, "c", stored);
    CHECK_ERROR(status, kResourceExhausted, "disk is full");
    CHECK(stored > before);
    CHECK(ReadAll(client, "c").numbers == Sequence(0, stored));
  }
  const std::string last = ReadAll(client, "c").last_token;
  daemon.Out({"erase", "c", "--all", "--yes"});
  const int64_t erased = stored;
  for (int i = 0; i < 50; ++i) REQUIRE_OK(AppendBatch(client, "c", stored));
  CHECK(ReadAll(client, "c", {.after = last}).numbers == Sequence(erased, stored));
  CHECK(VALUE(client.Check()).problems.empty());
}

TEST_CASE("A store is sound after sqlite3 has folded in the log of a killed daemon") {
  TestDaemon daemon;
  daemon.Fill("c", 0, 300, 1000);
  daemon.Out({"erase", "c", "--where", "n < 100", "--yes"});
  daemon.Fill("c", 300, 600, 1000);
  daemon.Kill();
  REQUIRE(Run({"sqlite3", daemon.state_dir() + "/store.db", "PRAGMA quick_check"}).out == "ok\n");
  REQUIRE(!fs::exists(daemon.state_dir() + "/store.db-wal"));
  daemon.Start();
  CHECK(daemon.Out({"check"}) == "500 records in 1 collection are sound\n");
}

TEST_CASE("A daemon starts and serves reads on a file system with no room at all") {
  SKIP_UNLESS(Run({"unshare", "--mount", "--map-root-user", "true"}).status == 0,
              "it takes a mount namespace");
  TestDaemon daemon;
  daemon.Fill("c", 0, 10);
  daemon.Stop();
  fs::copy(daemon.state_dir(), daemon.scratch.Path("copy"));
  daemon.Start({"unshare", "--mount", "--map-root-user", "sh", "-c",
                R"(mount -t tmpfs -o size=2m tmpfs "$0" && cp "$0"/../copy/* "$0" &&
                   ! cat /dev/zero > "$0/ballast" && exec "$@")",
                daemon.state_dir()});
  Client client = daemon.Connect();
  CHECK(ReadAll(client, "c").numbers == Sequence(0, 10));
  int64_t stored = 10;
  CHECK_ERROR(AppendBatch(client, "c", stored), kResourceExhausted, "disk is full");
}

TEST_CASE("A flipped bit in the log of a killed daemon does not lose commits in silence") {
  TestDaemon daemon;
  daemon.Fill("c", 0, 3);
  daemon.Out({"append", "c"}, R"({"victim":1})");
  daemon.Fill("c", 4, 5);
  daemon.Fill("c", 5, 6);
  const std::string token = Lines(daemon.Out({"pin", "c"})).at(0);
  daemon.Kill();
  std::string log = ReadFile(daemon.state_dir() + "/store.db-wal");
  log.at(log.find("victim")) ^= 1;
  daemon.scratch.Write("store/store.db-wal", log);
  const std::vector<std::string> command = {"exampled", "--socket", daemon.socket(), "--state-dir",
                                            daemon.state_dir()};
  CHECK_THAT(Run(command).err, Contains("its log fails a checksum") && Contains("--repair"));
  // Any program that opens the database now takes the damage for the WAL's end, and removes it.
  REQUIRE(Run({"sqlite3", daemon.state_dir() + "/store.db", "PRAGMA quick_check"}).out == "ok\n");
  CHECK_THAT(Run(command).err, Contains("its log fails a checksum"));
  CHECK_THAT(Run({"exampled", "--state-dir", daemon.state_dir(), "--repair"}).err,
             Contains("dropped the newest changes"));
  daemon.Start();
  daemon.Fill("c", 3, 9);
  Client client = daemon.Connect();
  CHECK(ReadAll(client, "c").numbers == Sequence(0, 9));
  CHECK_ERROR(client.Read("c", {.after = token}), kOutOfRange, "back to");
}

}  // namespace exampled
