// A daemon that is alive but answers nothing must not hang its clients.
#include <csignal>
#include <future>

#include "tests/support/daemon.h"
#include "tests/support/test.h"

namespace exampled {

using namespace std::chrono_literals;

TEST_CASE("Every call gives up on a frozen daemon and nothing is lost once it thaws") {
  const TestDaemon daemon;
  daemon.Fill("c", 0, 3000, 1000);
  const ClientOptions impatient{.retry_for = 100ms};
  std::vector<Client> clients;
  clients.reserve(4);
  for (int i = 0; i < 4; ++i) clients.push_back(daemon.Connect(impatient));
  Writer writer = VALUE(clients[0].NewWriter("w"));
  Reader reader = VALUE(clients[0].Read("c"));
  REQUIRE_OK(writer.Append({NumberedExample(0)}));
  REQUIRE_OK(writer.Flush());

  daemon.process().Signal(SIGSTOP);
  REQUIRE_OK(writer.Append({NumberedExample(1)}));
  std::vector<std::future<Status>> calls;
  const auto start = [&](auto call) { calls.push_back(std::async(std::launch::async, call)); };
  start([&] { return clients[0].Count("c").status(); });
  start([&] { return clients[1].Append("other", {{RecordView{""}}}).status(); });
  start([&] { return clients[2].Read("c").status(); });
  start([&] { return clients[3].Erase("c", {.where = "n < 0"}).status(); });
  start([&] { return writer.Flush(); });
  start([&] {
    while (reader.NextBatch()) {
    }
    return reader.status();
  });
  Process command({"examplectl", "status", "--retry-for", "1s"}, daemon.environment());
  for (std::future<Status>& call : calls) CHECK_ERROR(call.get(), kUnavailable, "not answering");
  CHECK_THAT(command.Wait().err, Contains("not answering"));

  daemon.process().Signal(SIGCONT);
  REQUIRE_OK(writer.Flush());
  CHECK(ReadAll(clients[0], "w").numbers == Sequence(0, 2));
}

TEST_CASE("A slow call outlasts retry_for while the daemon is alive") {
  const TestDaemon daemon(
      "[workers.slow]\ncommand = ['/bin/sleep', '3']\ncollection = 'c'\nsandbox = false");
  CHECK_ERROR(daemon.Connect({.retry_for = 0ms}).RunWorker("slow"), kFailedPrecondition,
              "without an end message");
}

}  // namespace exampled
