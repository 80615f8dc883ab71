// examplectl train, with shell scripts as trainers and a folder in place of sysfs.
#include <csignal>
#include <filesystem>

#include <absl/strings/match.h>

#include "tests/support/daemon.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

constexpr char kConsume[] = "examplectl read c --cursor k --commit 2>/dev/null | wc -l";

struct Device {
  Device() { SetMains(true); }

  void SetMains(bool online) const {
    sysfs.Write("class/power_supply/BAT0/type", "Battery\n");
    sysfs.Write("class/power_supply/AC/type", "Mains\n");
    std::filesystem::rename(sysfs.Write("new", online ? "1\n" : "0\n"),
                            sysfs.Path("class/power_supply/AC/online"));
  }

  // Starts `examplectl train` with a script for sh.
  Process Train(std::vector<std::string> arguments, const std::string& script,
                const std::string& zone = "UTC0") const {
    arguments.insert(arguments.begin(),
                     {"examplectl", "--socket", daemon.socket(), "train", "c", "--cursor", "k"});
    arguments.insert(arguments.end(), {"--", "sh", "-c", script});
    return Process(arguments, {"TZ=" + zone, "EXAMPLED_SOCKET=" + sysfs.Path("no-socket")});
  }

  Scratch sysfs;
  TestDaemon daemon{fmt::format("sysfs = '{}'", sysfs.path())};
};

void AwaitMessage(const Process& process, const std::string& text) {
  WaitUntil([&] { return absl::StrContains(process.err(), text); });
}

void AwaitLines(const Process& process, size_t count) {
  WaitUntil([&] { return Lines(process.out()).size() >= count; });
}

bool Exists(const std::string& pid) { return ::kill(std::stoi(pid), 0) == 0; }

}  // namespace

TEST_CASE_METHOD(Device, "train says what it waits for and runs whenever there is enough") {
  SetMains(false);
  Process train = Train({"--min-new", "10", "--on-mains"}, kConsume);
  AwaitMessage(train, "waiting for mains power");
  SetMains(true);
  AwaitMessage(train, "waiting for 10 new records (now 0)");
  daemon.Fill("c", 0, 9);
  daemon.Restart();
  daemon.Fill("c", 9, 12);
  AwaitMessage(train, "the trainer has finished\n");
  daemon.Fill("c", 12, 22);
  AwaitLines(train, 2);
  CHECK(train.out() == "12\n10\n");
  train.Signal(SIGTERM);
  CHECK(train.Wait().status == 128 + SIGTERM);
}

TEST_CASE_METHOD(Device, "train counts only the records that pass the cursor's filter") {
  daemon.Fill("c", 0, 1);
  daemon.Out({"read", "c", "--cursor", "k", "--where", "n >= 8"});
  daemon.Fill("c", 1, 10);
  Process train = Train({"--min-new", "3", "--once"}, kConsume);
  AwaitMessage(train, "waiting for 3 new records (now 2)");
  daemon.Fill("c", 10, 11);
  CHECK(train.Wait().out == "3\n");
}

TEST_CASE_METHOD(Device, "A trainer that a condition stopped goes on with however little is left") {
  daemon.Fill("c", 0, 10);
  // The outer shell dies at once, while the inner one takes its time to save.
  Process train = Train({"--min-new", "10", "--on-mains", "--once"}, R"sh(
      [ "$(examplectl count c --cursor k)" = 10 ] || exit 7
      sh -c 'trap "sleep 0.3; examplectl read c --cursor k --limit 9 --commit | wc -l; exit" TERM
             echo running; while :; do sleep 0.05; done'; exit 1)sh");
  AwaitLines(train, 1);
  SetMains(false);
  AwaitMessage(train, "waiting for mains power");
  CHECK(train.out() == "running\n9\n");
  SetMains(true);
  CHECK(train.Wait().status == 7);
}

TEST_CASE_METHOD(Device, "train backs off after a failure or a run that consumes nothing") {
  daemon.Fill("c", 0, 1);
  AwaitMessage(Train({}, "examplectl read c --cursor k --limit 0 --commit"),
               "finished without consuming a record; waiting at least 2s");
  AwaitMessage(Train({}, kConsume + std::string("; exit 3")),
               "failed with status 3; waiting at least 2s");
}

TEST_CASE_METHOD(Device, "train passes on signals and the trainer's status") {
  daemon.Fill("c", 0, 1);
  Process train = Train(
      {"--once"},
      "trap 'echo usr1' USR1; trap 'exit 5' TERM; echo running; while :; do sleep 0.05; done");
  AwaitLines(train, 1);
  train.Signal(SIGUSR1);
  AwaitLines(train, 2);
  train.Signal(SIGTERM);
  CHECK(train.Wait().status == 5);
  CHECK(Train({"--once"}, "kill -SEGV $$").Wait().status == 128 + SIGSEGV);
  const Outcome missing = daemon.Ctl({"train", "c", "--cursor", "k", "--once", "--", "no-such"});
  CHECK((missing.status == 127 && absl::StrContains(missing.err, "cannot run")));
  CHECK(daemon.Out({"train", "c", "--cursor", "k", "--once", "--", "echo", "--once", "", "[a,b]",
                    "--", "list"}) == "--once  [a,b] -- list\n");
}

TEST_CASE_METHOD(Device, "train leaves no process behind however it ends") {
  SKIP_IN_BUILD(kEmulated, "qemu-user has no subreapers");
  daemon.Fill("c", 0, 1);
  const int signal = GENERATE(0, SIGTERM, SIGKILL);
  Process train =
      Train({"--once", "--grace", "200ms"},
            fmt::format("trap '' TERM; setsid sleep 600 & echo $!; sleep 600 & echo $!; {}",
                        signal == 0 ? "" : "wait"));
  AwaitLines(train, 2);
  train.Signal(signal);
  CHECK(train.Wait().status == (signal == 0 ? 0 : 128 + SIGKILL));
  if (signal == SIGKILL) WaitUntil([&] { return !Exists(Lines(train.out())[0]); });
  for (const std::string& pid : Lines(train.out())) CHECK(!Exists(pid));
}

TEST_CASE_METHOD(Device, "train keeps to its hours of the day in local time") {
  daemon.Fill("c", 0, 1);
  // In this zone it is a little after 03:00.
  const std::string zone = fmt::format("ZZZ{}", std::time(nullptr) / 3600 % 24 - 3);
  for (const char* open : {"01:00-06:00", "22:00-6:00", "3:00-01:00", "00:00-24:00"})
    CHECK(Train({"--once", "--between", open}, "exit 9", zone).Wait().status == 9);
  AwaitMessage(Train({"--between", "22:00-03:00"}, "true", zone), "waiting for 22:00");
  AwaitMessage(Train({"--between", "6:30-7:00"}, "true", zone), "waiting for 06:30");
  for (const char* wrong : {"1-6", "01:00", "01:00-01:00", "01:60-02:00", "01:00-25:00"})
    CHECK(Train({"--between", wrong}, "true").Wait().status == 2);
}

TEST_CASE("A cursor lists what it has consumed and when it last finished a range") {
  const TestDaemon daemon;
  daemon.Fill("c", 0, 10);
  const auto list = [&] { return daemon.Out({"cursor", "list", "c", "--json"}); };
  daemon.Out({"read", "c", "--cursor", "k", "--shuffle", "1", "--epochs", "2", "--limit", "3",
              "--commit"});
  CHECK((absl::StrContains(list(), R"("consumed":3,)") &&
         absl::StrContains(list(), R"("finished":null)")));
  daemon.Out({"read", "c", "--cursor", "k", "--shard", "0/2", "--commit"});
  CHECK(absl::StrContains(list(), R"("finished":null)"));
  daemon.Out({"read", "c", "--cursor", "k", "--shard", "1/2", "--commit"});
  CHECK((absl::StrContains(list(), R"("consumed":20,)") &&
         absl::StrContains(list(), R"("finished":"2)")));
  daemon.Fill("c", 10, 11);
  daemon.Out({"read", "c", "--cursor", "k", "--commit"});
  CHECK(absl::StrContains(list(), R"("consumed":22,)"));
}

}  // namespace exampled
