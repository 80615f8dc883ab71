// What operators watch: metrics, and the progress of long commands.
#include <unistd.h>

#include "tests/support/daemon.h"
#include "tests/support/raw_client.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

// Returns the value of one sample, such as `name{label="value"}`, or "absent".
std::string Sample(const TestDaemon& daemon, const std::string& series) {
  const std::string start = "exampled_" + series + " ";
  for (const std::string& line : Lines(daemon.Out({"status", "--prometheus"}))) {
    if (line.starts_with(start)) return line.substr(start.size());
  }
  return "absent";
}

}  // namespace

TEST_CASE("Metrics count records and lag and refusals and expiries and failures") {
  const TestDaemon daemon(
      "[collections.q]\nmax_bytes = 10000\n[workers.w]\ncollection = 'q'\ncommand = "
      "['/bin/false']");
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 10);
  daemon.Out({"read", "c", "--cursor", "t", "--limit", "3", "--commit"});
  CHECK(Sample(daemon, R"(collection_records{collection="c"})") == "10");
  CHECK(Sample(daemon, R"(collection_bytes{collection="c"})") ==
        std::to_string(10 * NumberedExample(1).size()));
  CHECK(Sample(daemon, R"(collection_quota_bytes{collection="c"})") == "absent");
  const std::string owner = fmt::format(R"(uid="{}"}})", ::geteuid());
  CHECK(Sample(daemon, R"(cursor_lag_records{collection="c",cursor="t",)" + owner) == "7");
  CHECK(Sample(daemon, "streamed_records_total") == "3");
  daemon.Out({"read", "c", "--cursor", "e", "--epochs", "forever", "--limit", "1", "--commit"});
  CHECK(Sample(daemon, R"(cursor_lag_records{collection="c",cursor="e",)" + owner) == "+Inf");

  CHECK(Sample(daemon, R"(refusals_total{code="not_found"})") == "0");
  CHECK(!client.Count("none").ok());
  CHECK(Sample(daemon, R"(refusals_total{code="not_found"})") == "1");
  CHECK(!client.RunWorker("w").ok());
  CHECK(Sample(daemon, R"(worker_failures_total{worker="w"})") == "1");
  CHECK(Sample(daemon, R"(worker_last_run_failed{worker="w"})") == "1");

  // This is so much that the appends expire some of it themselves.
  daemon.Fill("q", 0, 5000, 5000);
  WaitUntil([&] { return VALUE(client.Count("q")) < 10; });
  WaitUntil([&] {
    return Sample(daemon, R"(collection_expired_records_total{collection="q"})") ==
           std::to_string(5000 - VALUE(client.Count("q")));
  });
  CHECK(Sample(daemon, R"(collection_quota_bytes{collection="q"})") == "10000");
  CHECK(Sample(daemon, "stored_records_total") == "5010");
}

TEST_CASE("The metric of bytes written to disk is the kernel's count") {
  const TestDaemon daemon;
  daemon.Fill("c", 0, 100, 5000);
  // It is 0 on a file system in memory.
  const auto written = [&] {
    const std::string io = ReadFile(fmt::format("/proc/{}/io", daemon.process().pid()));
    return std::stoll(io.substr(io.find("\nwrite_bytes:") + 13));
  };
  const int64_t before = written();
  const int64_t reported = std::stoll(Sample(daemon, "disk_written_bytes_total"));
  CHECK((before <= reported && reported <= written()));
  CHECK(daemon.Ctl({"status", "--prometheus", "--json"}).status == 2);
}

TEST_CASE("Long requests report their progress only to a client that asks") {
  const TestDaemon daemon;
  daemon.Fill("c", 0, 1000, 20'000);
  const std::string request =
      GENERATE("count { collection: 'c' scan: true selection { where: 'n < 0' } }",
               "describe { collection: 'c' }", "check {}",
               "erase { collection: 'c' selection { where: 'n < 0' } }");
  INFO(request);
  RawClient client(daemon.socket());
  const wire::Reply reply = client.Call("id: 1 progress: true " + request);
  REQUIRE(reply.has_progress());
  CHECK(reply.progress().total() == 1000);
  CHECK(reply.progress().done() < 1000);
  // A check begins with the tables.
  CHECK((reply.progress().done() > 0) == (request != "check {}"));
  CHECK(!RawClient(daemon.socket()).Call("id: 1 " + request).has_progress());

  uint64_t total = 0;
  Client library = daemon.Connect();
  library.OnProgress([&](uint64_t /*done*/, uint64_t all) { total = all; });
  REQUIRE_OK(library.Check());
  CHECK(total == 1000);
}

TEST_CASE("A long count shows a bar on a terminal") {
  const TestDaemon daemon;
  daemon.Fill("c", 0, 1000);
  const Process terminal(
      {"script", "--quiet", "--flush", "--command",
       "exec examplectl count c --scan --where 'n < 0' --epochs 4000000000 --cursor k --shard 0/2",
       "/dev/null"},
      daemon.environment());
  WaitUntil([&] { return terminal.out().find("counting [") != std::string::npos; });
  CHECK_THAT(terminal.out(), Contains("% "));
}

}  // namespace exampled
