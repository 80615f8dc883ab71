#include <sys/socket.h>
#include <sys/un.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "ipc/socket.h"
#include "tests/support/daemon.h"
#include "tests/support/raw_client.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

using namespace std::chrono_literals;

// A stand-in for systemd, with a daemon that reports to it.
class Manager {
 public:
  explicit Manager(const std::string& setup = "") {
    sockaddr_un address;
    REQUIRE_OK(ipc::MakeAddress(scratch.Path("notify"), address));
    REQUIRE(::bind(notices_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0);
    scratch.Write("c.toml", "");
    daemon.emplace(
        std::vector<std::string>{
            "bash", "-c",
            fmt::format("cd {}; {} exec exampled --config c.toml --socket s --state-dir d",
                        scratch.path(), setup)},
        std::vector<std::string>{"NOTIFY_SOCKET=" + scratch.Path("notify")});
  }

  // Returns the next notification, or an empty string if none is waiting.
  std::string Take() const {
    std::string notice(4096, 0);
    notice.resize(
        std::max<ssize_t>(::recv(notices_.get(), notice.data(), notice.size(), MSG_DONTWAIT), 0));
    return notice;
  }

  std::string Next() const {
    std::string notice;
    WaitUntil([&] { return !(notice = Take()).empty(); });
    return notice;
  }

  Scratch scratch;
  std::optional<Process> daemon;

 private:
  Descriptor notices_{::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
};

// Returns a text that changes whenever the process writes or one of its threads wakes up.
std::string Activity(pid_t pid) {
  std::string activity = Lines(ReadFile(fmt::format("/proc/{}/io", pid)))[1];
  for (const auto& thread :
       std::filesystem::directory_iterator(fmt::format("/proc/{}/task", pid))) {
    const std::string status = ReadFile(thread.path() / "status");
    activity += status.substr(status.find("voluntary_ctxt_switches"));
  }
  return activity;
}

}  // namespace

TEST_CASE(
    "Socket activation starts the daemon for its first client and leaves the socket in place") {
  const Scratch scratch;
  const std::string socket = scratch.Path("s");
  Process activator({"systemd-socket-activate", "--listen", socket, "--setenv", "HOME", "exampled",
                     "--state-dir", scratch.Path("d")});
  WaitUntil([&] { return activator.err().find("Listening on") != std::string::npos; });
  CHECK(!std::filesystem::exists(scratch.Path("d")));
  CHECK(Run({"examplectl", "--socket", socket, "append", "c"}, "{\"x\":1}\n").status == 0);
  activator.Signal(SIGTERM);
  CHECK(activator.Wait().status == 0);
  CHECK(std::filesystem::is_socket(socket));
}

TEST_CASE("The daemon tells systemd when it is ready and reloading and stopping") {
  Manager manager("export JOURNAL_STREAM=$(stat -Lc %d:%i /proc/$$/fd/2);");
  CHECK_THAT(manager.Next(), Contains("READY=1\nSTATUS=Serving"));
  REQUIRE_OK(Client::Connect({.socket = manager.scratch.Path("s")}));
  manager.scratch.Write("c.toml", "\nnonsense = 1");
  manager.daemon->Signal(SIGHUP);
  CHECK(manager.Next() == "RELOADING=1");
  CHECK_THAT(manager.Next(), Contains("READY=1") && Contains("c.toml:2"));
  manager.daemon->Signal(SIGTERM);
  CHECK(manager.Next() == "STOPPING=1");
  CHECK_THAT(manager.daemon->Wait().err,
             StartsWith("<6>exampled") && Contains("\n<3>keeping the old configuration"));
}

TEST_CASE("The watchdog is fed only while storage answers") {
  Manager manager("export WATCHDOG_USEC=40000;");
  while (manager.Next() != "WATCHDOG=1") {
  }
  Process lock({"sqlite3", manager.scratch.Path("d/store.db")});
  lock.Write(".timeout 5000\nBEGIN IMMEDIATE;\n.shell echo locked\n");
  WaitUntil([&] { return manager.Take(), !lock.out().empty(); });
  RawClient client(manager.scratch.Path("s"));
  client.Send("id: 1 append { collection: 'c' }");
  REQUIRE(client.Call("id: 2 list {}").id() == 2);
  while (!manager.Take().empty()) {
  }
  // This is long enough for 25 watchdog pings. One may already have been on its way.
  std::this_thread::sleep_for(500ms);
  manager.Take();
  CHECK(manager.Take().empty());
  lock.Wait();
  CHECK(client.Receive().has_appended());
  CHECK(manager.Next() == "WATCHDOG=1");
}

TEST_CASE("A bad configuration at a reload leaves the old one in force") {
  const TestDaemon daemon("min_free_disk = '900000TB'");
  daemon.Reload("min_free_disk = 0\n[collections.c]\nmax_age = 30");
  CHECK_THAT(daemon.process().err(), Contains("exampled.toml:3: \"max_age\" must be a duration"));
  CHECK_THAT(daemon.Ctl({"append", "c"}, "{}\n").err, Contains("min_free_disk"));
}

TEST_CASE("An idle daemon neither wakes up nor writes") {
  SKIP_IN_BUILD(kSanitized, "ThreadSanitizer has a thread that never rests");
  TestDaemon daemon("[collections.c]\nmax_age = '30d'\nmax_bytes = '1GB'");
  daemon.Fill("c", 0, 10);
  daemon.Stop();
  daemon.Start();
  const Client connected = daemon.Connect();
  Reader follower = VALUE(daemon.Connect().Read("c", {.follow = true, .since = 0s}));
  int busy_windows = 0;
  for (std::string before; before != Activity(daemon.process().pid()) && busy_windows < 5;
       ++busy_windows) {
    before = Activity(daemon.process().pid());
    std::this_thread::sleep_for(1500ms);
  }
  CHECK(busy_windows < 5);
}

}  // namespace exampled
