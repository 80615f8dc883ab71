// These tests act as several real users, so they need root.
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "tests/support/daemon.h"
#include "tests/support/raw_client.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

constexpr int kWriter = 61'001;
constexpr int kReader = 61'002;
constexpr int kGroupReader = 61'003;
constexpr int kManager = 61'004;
constexpr int kStranger = 61'005;

constexpr char kRules[] = R"(
[collections.c]
write = ["61001"]
read = ["61002", "@61100"]
manage = ["61004"]
[workers.w]
command = ["/bin/false"]
collection = "hidden"
[runs.mine]
write = ["61002"]
)";

struct Shared : TestDaemon {
  explicit Shared(std::string_view config = kRules) : TestDaemon(config) {
    ::chmod(scratch.path().c_str(), 0755);
    std::filesystem::copy(Program("examplectl"), scratch.path());
  }

  std::vector<std::string> CommandAs(int uid, const std::vector<std::string>& arguments) const {
    std::vector<std::string> command = {
        "setpriv",
        fmt::format("--reuid={}", uid),
        fmt::format("--regid={}", uid),
        uid == kGroupReader ? "--groups=61099,61100" : "--clear-groups",
        scratch.Path("examplectl"),
        "--retry-for",
        "0"};
    command.insert(command.end(), arguments.begin(), arguments.end());
    return command;
  }

  Outcome As(int uid, const std::vector<std::string>& arguments,
             std::string_view input = {}) const {
    return Run(CommandAs(uid, arguments), input, environment());
  }
};

}  // namespace

TEST_CASE("Each user can do what the rules grant and nothing else") {
  SKIP_IN_BUILD(kEmulated, "qemu-user does not pass on a peer's groups");
  SKIP_UNLESS(::geteuid() == 0, "needs root");
  const Shared daemon;
  daemon.Fill("c", 0, 3);
  const std::vector<std::pair<std::vector<std::string>, std::vector<int>>> allowed = {
      {{"append", "c"}, {kWriter}},
      {{"read", "c"}, {kReader, kGroupReader}},
      {{"count", "c"}, {kReader, kGroupReader}},
      {{"pin", "c"}, {kReader, kGroupReader}},
      {{"get", "c", "t"}, {kReader, kGroupReader}},
      {{"describe", "c"}, {kReader, kGroupReader}},
      {{"schema", "infer", "c"}, {kReader, kGroupReader}},
      {{"schema", "delete", "c"}, {kManager}},
      {{"events", "log", "mine/train"}, {kReader}},
      {{"events", "log", "mineral"}, {}},
      {{"worker", "run", "w"}, {}},
      {{"worker", "reset", "w"}, {}},
      {{"check"}, {}},
      {{"backup", "-"}, {}},
      {{"erase", "c", "--all", "--yes"}, {kManager}},
      {{"delete", "c", "--yes"}, {kManager}},
  };
  for (const auto& [arguments, users] : allowed) {
    for (const int uid : {kWriter, kReader, kGroupReader, kStranger, kManager}) {
      const Outcome outcome =
          daemon.As(uid, arguments,
                    arguments[0] == "events" ? "{\"step\":1,\"scalars\":{\"x\":1}}\n"
                                             : "{\"token\":\"t\",\"n\":1}\n");
      const std::string& command = arguments[0];
      CAPTURE(command, uid, outcome.err);
      const bool granted = std::find(users.begin(), users.end(), uid) != users.end();
      CHECK(outcome.status == (granted ? 0 : 1));
      if (!granted) CHECK_THAT(outcome.err, Contains("may not") || Contains("only root"));
    }
  }
}

TEST_CASE("Nothing tells a user of collections that they may not use") {
  SKIP_UNLESS(::geteuid() == 0, "needs root");
  const Shared daemon;
  daemon.Fill("c", 0, 3);
  const auto observe = [&] {
    return daemon.As(kReader, {"list"}).out + daemon.As(kReader, {"status", "--json"}).out +
           daemon.As(kReader, {"worker", "list"}).out + daemon.As(kReader, {"read", "hidden"}).err;
  };
  const std::string before = observe();
  daemon.Fill("hidden", 0, 5000);
  CHECK(observe() == before);
  CHECK_THAT(before, Contains("\"records\":3") && Contains("may not read collection \"hidden\""));
  CHECK(daemon.As(kReader, {"worker", "list", "--json"}).out == "[]\n");
  CHECK_THAT(daemon.As(kReader, {"status", "--prometheus"}).out,
             Contains("exampled_build_info") && !Contains("hidden") && !Contains("worker") &&
                 !Contains("refusals"));
}

TEST_CASE("A reader cannot see or move another user's cursor") {
  SKIP_IN_BUILD(kEmulated, "qemu-user does not pass on a peer's groups");
  SKIP_UNLESS(::geteuid() == 0, "needs root");
  const Shared daemon;
  daemon.Fill("c", 0, 3);
  const std::string line = daemon.As(kReader, {"read", "c", "--cursor", "k", "--limit", "1"}).out;
  const std::string token = line.substr(10, line.find('"', 10) - 10);
  CHECK(daemon.As(kGroupReader, {"cursor", "list", "c", "--json"}).out == "[]\n");
  CHECK(Lines(daemon.As(kGroupReader, {"read", "c", "--cursor", "k", "--commit"}).out).size() == 3);
  CHECK_THAT(daemon.As(kGroupReader, {"cursor", "commit", "c", "k", token}).err,
             Contains("another cursor"));
  CHECK_THAT(daemon.As(kGroupReader, {"cursor", "delete", "c", "k", "--owner", "61002"}).err,
             Contains("may not manage"));
  CHECK(daemon.As(kReader, {"count", "c", "--cursor", "k"}).out == "3\n");
  CHECK(daemon.As(kReader, {"cursor", "commit", "c", "k", token}).status == 0);
  CHECK(daemon.As(kManager, {"cursor", "delete", "c", "k", "--owner", "61002"}).status == 0);
}

TEST_CASE("A commit of several cursors and an upload need the right to read each collection") {
  SKIP_UNLESS(::geteuid() == 0, "needs root");
  const Shared daemon;
  daemon.Fill("c", 0, 3);
  daemon.Fill("hidden", 0, 3);
  REQUIRE(::seteuid(kReader) == 0);
  RawClient reader(daemon.socket());
  REQUIRE(::seteuid(0) == 0);
  for (const char* request : {"id: 1 commit_cursors { commits { collection: 'c' cursor: 'k' } "
                              "commits { collection: 'hidden' cursor: 'k' } }",
                              "id: 2 upload_state { collection: 'hidden' cursor: 'k' }"}) {
    CHECK_THAT(reader.Call(request).error().message(),
               Contains("may not read collection \"hidden\""));
  }
}

TEST_CASE("An application's file grants access on a reload and taking it away ends its reads") {
  SKIP_UNLESS(::geteuid() == 0, "needs root");
  const Shared daemon("");
  daemon.Fill("c", 0, 1);
  CHECK_THAT(daemon.As(kReader, {"list"}).err, Contains("Permission denied"));
  const std::string file =
      daemon.scratch.Write("conf.d/app.toml", "[collections.c]\nread = ['61002']");
  daemon.Reload("[collections.d]\nread = ['61002']");
  Process follower(daemon.CommandAs(kReader, {"read", "c", "--follow"}), daemon.environment());
  WaitUntil([&] { return !follower.out().empty(); });
  std::filesystem::remove(file);
  daemon.Reload("[collections.d]\nread = ['61002']");
  CHECK_THAT(follower.Wait().err, Contains("may not read"));
}

TEST_CASE("One user's connections cannot lock the others out") {
  SKIP_UNLESS(::geteuid() == 0, "needs root");
  const Shared daemon;
  const auto connect_as = [&](int uid) {
    REQUIRE(::seteuid(uid) == 0);
    StatusOr<Client> client = Client::Connect({.socket = daemon.socket()});
    REQUIRE(::seteuid(0) == 0);
    return client;
  };
  std::vector<StatusOr<Client>> hoard;
  while (hoard.size() < 200 && hoard.emplace_back(connect_as(kReader)).ok()) {
  }
  CHECK_ERROR(hoard.back(), kUnavailable, "the limit for one user");
  REQUIRE_OK(connect_as(kWriter));
}

}  // namespace exampled
