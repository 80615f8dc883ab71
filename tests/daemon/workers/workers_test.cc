#include <csignal>
#include <filesystem>
#include <fstream>
#include <random>
#include <thread>

#include "tests/support/daemon.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

// Returns the configuration of a worker "w" for collection "c", which performs these steps.
std::string Worker(const std::string& steps, const std::string& more = "") {
  std::string command = fmt::format("'{}', '{}'", Program("test_worker"), steps);
  for (size_t at = command.size() - steps.size(); (at = command.find(' ', at)) != std::string::npos;
       at += 4) {
    command.replace(at, 1, "', '");
  }
  return fmt::format("[workers.w]\ncollection = 'c'\ncommand = [{}]\n{}", command, more);
}

WorkerInfo InfoOf(Client& client) { return VALUE(client.ListWorkers()).at(0); }

// Returns the running test workers that descend from the process `pid`.
std::vector<pid_t> WorkersUnder(pid_t pid) {
  std::vector<pid_t> found;
  std::string name;
  std::ifstream(fmt::format("/proc/{}/comm", pid)) >> name;
  if (name == "test_worker") return {pid};
  for (const std::string& child : Lines(Run({"pgrep", "-P", std::to_string(pid)}).out)) {
    for (const pid_t worker : WorkersUnder(std::stoi(child))) found.push_back(worker);
  }
  return found;
}

}  // namespace

TEST_CASE("A worker's position outlives erasure and deletion until it is reset") {
  TestDaemon daemon(Worker("upto 3"));
  Client client = daemon.Connect();
  CHECK(daemon.Out({"worker", "run", "w", "--json"}) ==
        "{\"stored\":3,\"duplicates\":0,\"skipped\":0}\n");
  REQUIRE_OK(client.Erase("c", {.all = true}));
  REQUIRE_OK(client.Delete("c"));
  daemon.Restart();
  daemon.Reload(Worker("input upto 5 error 7", "population = 'p'\ntask = 't'"));
  CHECK_ERROR(client.RunWorker("w"), kFailedPrecondition, "p t c none 1");
  REQUIRE_OK(client.Delete("c"));
  daemon.Reload(Worker("upto 5"));
  CHECK(VALUE(client.RunWorker("w")).stored == 2);
  CHECK(ReadAll(client, "c").numbers == Numbers{3, 4});
  daemon.Out({"worker", "reset", "w"});
  CHECK(VALUE(client.RunWorker("w")).duplicates == 2);
  CHECK_ERROR(client.RunWorker("nobody"), kNotFound, "there is no worker");
}

TEST_CASE("Workers and the daemon killed at random leave exactly the records of an unbroken run") {
  TestDaemon daemon(Worker("pad 2000 upto 30000", "every = '1ms'\ntimeout = '5m'"));
  Client client = daemon.Connect();
  std::mt19937 random(1);
  int64_t count = 0;
  int kills = 0;
  for (; count < 24'000; ++kills) {
    const int64_t target = count + 1 + random() % 1000;
    WaitUntil([&] { return (count = client.Count("c").value_or(0)) >= target; });
    if (kills % 2 == 0) {
      daemon.Restart();
    } else {
      for (const pid_t worker : WorkersUnder(daemon.process().pid())) ::kill(worker, SIGKILL);
    }
  }
  CHECK(kills >= 2);
  REQUIRE_OK(client.RunWorker("w"));
  CHECK((ReadAll(client, "c").numbers == Sequence(0, 30'000)));
}

TEST_CASE("A worker's failure reaches its caller with its standard error and the log without") {
  const TestDaemon daemon(Worker("input upto 2 bare 1 crash", "population = 'private'"));
  const Outcome outcome = daemon.Ctl({"worker", "run", "w"});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, Contains("worker \"w\": ") && Contains("SIGKILL") && Contains("private"));
  CHECK_THAT(daemon.process().err(), Contains("SIGKILL") && !Contains("private"));
  CHECK_THAT(daemon.Out({"worker", "list"}),
             Contains("error: ") && Contains("on request") && !Contains("private"));
}

TEST_CASE("A worker's records pass the collection's checks and those before a refusal are kept") {
  const TestDaemon daemon(Worker("upto 5"));
  Client client = daemon.Connect();
  REQUIRE_OK(client.Append("c", {{RecordView{NumberedExample(99), "3"}}}));
  CHECK_ERROR(client.RunWorker("w"), kFailedPrecondition, "has the token \"3\"");
  CHECK(ReadAll(client, "c").numbers == Numbers{99, 0, 1, 2});
  REQUIRE_OK(client.Delete("c"));
  REQUIRE_OK(client.SetSchema(
      "c", "feature_map { key: 'n' value { var_len_feature { dtype: DT_FLOAT } } }"));
  CHECK_ERROR(client.RunWorker("w"), kFailedPrecondition, "\"n\"");
  CHECK(VALUE(client.Count("c")) == 0);
}

TEST_CASE("A worker that replaces does so at one stroke and only if it succeeds") {
  const TestDaemon daemon(Worker("pad 5000 upto 2000", "replace = true"));
  Client client = daemon.Connect();
  REQUIRE_OK(client.RunWorker("w"));
  daemon.Reload(Worker("pad 5000 bare 3000 error 1", "replace = true"));
  CHECK(!client.RunWorker("w").ok());
  CHECK(ReadAll(client, "c").numbers == Sequence(0, 2000));

  daemon.Reload(Worker("pad 5000 upto 2500", "replace = true"));
  Process run({"examplectl", "worker", "run", "w"}, daemon.environment());
  while (run.Running()) {
    const int64_t count = client.Count("c").value();
    if (count != 2000) REQUIRE(count == 2500);
  }
  CHECK_THAT(run.Wait().out, Contains("stored 2,500 records"));
  CHECK(ReadAll(client, "c").numbers == Sequence(0, 2500));
  WaitUntil([&] { return client.GetStatus()->store_bytes < 17'000'000; });
  CHECK(VALUE(client.Check()).problems.empty());
}

TEST_CASE("A scheduled worker waits for its conditions and keeps its schedule across a restart") {
  const Scratch sysfs;
  const auto supply = [&](const char* status, const char* online) {
    sysfs.Write("class/power_supply/BAT0/type", "Battery\n");
    sysfs.Write("class/power_supply/BAT0/status", status);
    sysfs.Write("class/power_supply/AC/type", "Mains\n");
    sysfs.Write("class/power_supply/AC/online", online);
  };
  const auto config = [&](const std::string& steps, const std::string& every) {
    return fmt::format("sysfs = '{}'\n{}", sysfs.path(),
                       Worker(steps, "on_mains = true\nevery = '" + every + "'"));
  };
  supply("Discharging\n", "0\n");
  TestDaemon daemon(config("upto 3", "20ms"));
  Client client = daemon.Connect();
  WaitUntil([&] { return !InfoOf(client).waiting_for.empty(); });
  CHECK_THAT(daemon.Out({"worker", "list"}), Contains("waits for mains power"));
  CHECK(!InfoOf(client).finished);
  supply("Charging\n", "1\n");
  WaitUntil([&] { return InfoOf(client).finished.has_value(); });

  daemon.Reload(config("upto 4", "1h"));
  REQUIRE_OK(client.RunWorker("w"));
  const WorkerInfo before = InfoOf(client);
  daemon.Restart();
  const WorkerInfo after = InfoOf(client);
  CHECK(after.finished == before.finished);
  CHECK(std::chrono::round<std::chrono::minutes>(*after.next - *after.finished).count() == 60);

  daemon.Reload(config("error 1", "1h"));
  for (const int minutes : {120, 240, 360}) {
    CHECK(!client.RunWorker("w").ok());
    const WorkerInfo failed = InfoOf(client);
    const auto wait =
        std::chrono::round<std::chrono::minutes>(*failed.next - *failed.finished).count();
    CHECK(std::abs(wait - minutes) <= minutes / 4);
  }
}

TEST_CASE("A read can first refresh its collection and insist on enough data") {
  const TestDaemon daemon(Worker("upto 3"));
  const Outcome few = daemon.Ctl(
      {"read", "c", "--refresh", "--min-records", "4", "--cursor", "k", "--epochs", "5"});
  CHECK(few.status == 1);
  CHECK(few.out.empty());
  CHECK_THAT(few.err, Contains("not enough data: the selection has 3 records"));
  CHECK(daemon.Out({"cursor", "list", "c", "--json"}) == "[]\n");
  daemon.Reload(Worker("upto 4"));
  CHECK(Lines(daemon.Out({"read", "c", "--refresh", "--min-records", "4"})).size() == 4);
  CHECK(daemon.Ctl({"read", "c", "--min-records", "4", "--where", "n > 0"}).status == 1);
}

TEST_CASE(
    "A worker that hangs has one run at a time and holds up neither clients nor the daemon's end") {
  TestDaemon daemon(Worker("hang", "timeout = '1h'"));
  Client client = daemon.Connect();
  const Process first({"examplectl", "worker", "run", "w"}, daemon.environment());
  const Process second({"examplectl", "worker", "run", "w"}, daemon.environment());
  WaitUntil([&] {
    return client.GetStatus()->connections == 3 && !WorkersUnder(daemon.process().pid()).empty();
  });
  daemon.Fill("c", 0, 10);
  CHECK(WorkersUnder(daemon.process().pid()).size() == 1);
  CHECK(InfoOf(client).running);
  CHECK_ERROR(client.ResetWorker("w"), kFailedPrecondition, "is running");
  CHECK(daemon.Stop().status == 0);
}

TEST_CASE("Checking the configuration reports a worker that cannot run") {
  const Scratch scratch;
  const auto check = [&](const std::string& text) {
    return Run({"exampled", "--check-config", "--config", scratch.Write("c.toml", text)});
  };
  CHECK(check(Worker("upto 1", kEmulated ? "sandbox = false" : "")).status == 0);
  const Outcome missing = check(Worker("upto 1", "read_only = ['/no/such/folder']"));
  CHECK(missing.status == 1);
  CHECK_THAT(missing.err, Contains("worker \"w\"") && Contains("/no/such/folder"));
  CHECK_THAT(check(Worker("upto 1", "min_battery = 101")).err,
             Contains("c.toml:4: \"min_battery\" must be"));
}

TEST_CASE("A run that is under way does not undo an erasure or a deletion") {
  const Scratch scratch;
  const TestDaemon daemon(
      fmt::format("[workers.w]\ncollection = 'c'\nsandbox = false\ncommand = ['/bin/sh', '-c', "
                  "'touch {0}/started; "
                  "until [ -e {0}/go ]; do sleep 0.01; done; exec {1} upto 5']",
                  scratch.path(), Program("test_worker")));
  Process run({"examplectl", "worker", "run", "w"}, daemon.environment());
  WaitUntil([&] { return std::filesystem::exists(scratch.Path("started")); });
  Client client = daemon.Connect();
  REQUIRE_OK(GENERATE(false, true) ? client.Delete("c") : client.Erase("c", {.all = true}));
  scratch.Write("go", "");
  CHECK_THAT(run.Wait().err, Contains("erased or deleted"));
  CHECK(client.Count("c").value_or(0) == 0);
}

}  // namespace exampled
