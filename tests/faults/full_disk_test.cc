// Tests of the real daemon on a real file system that is full to its last block.
#include <fcntl.h>

#include <filesystem>
#include <random>
#include <thread>

#include "tests/support/daemon.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

bool CanMount() { return Run({"unshare", "--mount", "--map-root-user", "true"}).status == 0; }

// A daemon whose state folder is a tmpfs of 64 MiB.
struct DaemonOnSmallDisk : TestDaemon {
  explicit DaemonOnSmallDisk(std::string_view config = "") : TestDaemon(config) {
    Stop();
    // Only the daemon sees the mount, which disappears when the daemon exits.
    Start({"unshare", "--mount", "--map-root-user", "sh", "-c",
           R"(mount -t tmpfs -o size=64m tmpfs "$0" && exec "$@")", state_dir()});
  }

  // Takes every free block, as another program might.
  void FillDisk() const {
    const std::string path = fmt::format("/proc/{}/root{}/ballast", process().pid(), state_dir());
    const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600));
    const std::string block(1 << 20, 'b');
    while (::write(file.get(), block.data(), block.size()) > 0) {
    }
    REQUIRE(errno == ENOSPC);
  }
};

Status CommitWeights(Client& client, const std::string& cursor) {
  ASSIGN_OR_RETURN(Reader reader, client.Read("c", {.cursor = cursor}));
  return reader.Commit(std::string(kMaxCursorStateBytes, 'w'));
}

// Appends records of 1 KB until an append fails. Their tokens are random, which makes them the most
// costly to remove.
void AppendUntilFull(Client& client, size_t token_size) {
  std::mt19937_64 random(1);
  Status status;
  for (int64_t n = 0; status.ok();) {
    std::vector<std::pair<std::string, std::string>> held(500);
    std::vector<RecordView> records;
    for (auto& [example, token] : held) {
      example = NumberedExample(n++, 1000);
      token = fmt::format("{:<{}x}", random(), token_size);
      records.push_back({example, token});
    }
    status = client.Append("c", records).status();
  }
  CHECK_ERROR(status, kResourceExhausted, "disk is full");
}

}  // namespace

TEST_CASE("A disk that records and states and another program have filled can be emptied") {
  SKIP_UNLESS(CanMount(), "it takes a mount namespace");
  const auto [removal, token_size] = GENERATE(table<std::string, size_t>({
      {"erase c --all --yes", 36},
      {"erase c --where 'n >= 0' --yes", 36},
      {"delete c --yes", 36},
      {"delete c --yes", 4000},
      {"cursor delete c k0 && examplectl cursor delete c k1 && examplectl cursor delete c k2", 36},
  }));
  CAPTURE(removal, token_size);
  const DaemonOnSmallDisk daemon("min_free_disk = '2MiB'");
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 1);
  for (const char* cursor : {"k0", "k1", "k2"}) REQUIRE_OK(CommitWeights(client, cursor));
  AppendUntilFull(client, token_size);
  for (int more = 0; CommitWeights(client, fmt::format("more{}", more)).ok(); ++more)
    REQUIRE(more < 5);
  daemon.FillDisk();

  const Outcome outcome = daemon.Shell("examplectl " + removal);
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  daemon.Fill("new", 0, 100, 10'000);
  CHECK(VALUE(client.Check()).problems.empty());
}

TEST_CASE("Retention empties a full disk and a trainer goes on committing meanwhile") {
  SKIP_UNLESS(CanMount(), "it takes a mount namespace");
  const DaemonOnSmallDisk daemon;
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 1);
  REQUIRE_OK(CommitWeights(client, "k"));
  AppendUntilFull(client, 36);
  daemon.FillDisk();
  for (int i = 0; i < 4; ++i) REQUIRE_OK(CommitWeights(client, "k"));
  daemon.Reload("[collections.c]\nmax_bytes = '1MB'");
  WaitUntil([&] { return client.Append("new", {{RecordView{""}}}).ok(); });
  WaitUntil([&] { return VALUE(client.List()).front().bytes <= 1'000'000; });
  CHECK(VALUE(client.Check()).problems.empty());
}

TEST_CASE("A stalled backup gives way when the pages that it keeps would fill the disk") {
  SKIP_UNLESS(CanMount(), "it takes a mount namespace");
  const DaemonOnSmallDisk daemon;
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 1);
  const auto commit_all = [&] {
    for (const char* cursor : {"a", "b", "c", "d", "e"}) REQUIRE_OK(CommitWeights(client, cursor));
  };
  commit_all();
  bool first = true;
  const Status backup = client.Backup([&](std::string_view /*part*/, uint64_t /*total*/) {
    if (!std::exchange(first, false)) return OkStatus();
    // This writes nearly every page again, so the backup comes to keep a second copy of the store.
    commit_all();
    daemon.FillDisk();
    daemon.Fill("c", 1, 2);
    return OkStatus();
  });
  CHECK_ERROR(backup, kAborted, "too full");
}

TEST_CASE("Erasures go on and leave no trace beside a program that takes every freed block") {
  SKIP_UNLESS(CanMount(), "it takes a mount namespace");
  const DaemonOnSmallDisk daemon;
  Client client = daemon.Connect();
  for (const char* name : {"a", "b", "c"}) daemon.Fill(name, 0, 300, 10'000);
  const std::string folder =
      fmt::format("/proc/{}/root{}", daemon.process().pid(), daemon.state_dir());
  daemon.FillDisk();
  const std::jthread hog([&](const std::stop_token& stop) {
    const Descriptor file(::open((folder + "/ballast").c_str(), O_WRONLY | O_APPEND));
    const std::string block(64 << 10, 'b');
    while (!stop.stop_requested()) std::ignore = ::write(file.get(), block.data(), block.size());
  });
  CHECK(VALUE(client.Erase("a", {.where = "n >= 0"})) == 300);
  CHECK(VALUE(client.Erase("b", {.all = true})) == 300);
  CHECK(VALUE(client.Delete("c")) == 300);
  for (const char* file : {"/store.db", "/store.db-wal"})
    CHECK(ReadFile(folder + file).find("pppppppp") == std::string::npos);
}

TEST_CASE("A disk that filled up while the daemon was stopped can be emptied") {
  SKIP_UNLESS(CanMount(), "it takes a mount namespace");
  const Scratch scratch;
  scratch.Write("disk/placeholder", "");
  const Outcome outcome = Run({"unshare", "--mount", "--map-root-user", "bash", "-ec", R"(
    mount -t tmpfs -o size=$1 tmpfs "$0/disk"
    export EXAMPLED_SOCKET=$0/socket
    trap 'kill -9 $daemon' EXIT
    start() {
      exampled --config /dev/null --socket "$0/socket" --state-dir "$0/disk" & daemon=$!
      until examplectl status &>/dev/null; do kill -0 $daemon; sleep 0.01; done
    }
    start
    seq -f '{"n":%g}' 50000 | examplectl append c
    kill $daemon; wait $daemon
    cat /dev/zero >"$0/disk/ballast" || true
    start
    examplectl erase c --all --yes
    kill -9 $daemon; wait $daemon || true
    start
    examplectl check)",
                               scratch.path(), GENERATE("32m", "128m")});
  INFO(outcome.err);
  CHECK_THAT(outcome.out, Contains("erased 50,000 records") && Contains("are sound"));
}

}  // namespace exampled
