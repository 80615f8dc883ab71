#include <csignal>
#include <thread>

#include "tests/support/daemon.h"
#include "tests/support/test.h"

namespace exampled {

using namespace std::chrono_literals;
using Builder = TrainingExampleRecord::Builder;

TEST_CASE("A builder takes either value or none and makes one record") {
  CHECK(!VALUE(Builder().Build()).training_example());
  CHECK(!VALUE(Builder().SetTrainingExample("").Build()).resumption_token());
  Builder builder;
  const auto record =
      VALUE(builder.SetTrainingExample(std::string(51'200, 'x')).SetResumptionToken("t").Build());
  CHECK(record.training_example()->size() == 51'200);
  CHECK(record.resumption_token() == "t");
  CHECK_ERROR(builder.SetResumptionToken("u").Build(), kFailedPrecondition, "has been used");
  CHECK_ERROR(Builder().SetTrainingExample(std::string(51'201, 'x')).Build(), kInvalidArgument,
              "is 51,201 bytes; the limit is 51,200");
}

TEST_CASE("With no daemon connecting fails at once and says where it looked") {
  const Scratch scratch;
  CHECK_ERROR(Client::Connect({.socket = scratch.Path("s")}), kUnavailable,
              "no daemon is listening at " + scratch.Path("s"));
}

TEST_CASE("A writer sends after its longest delay without a flush") {
  const TestDaemon daemon;
  Writer writer = VALUE(daemon.Connect().NewWriter("c", {.max_delay = 5ms}));
  REQUIRE_OK(writer.Append({NumberedExample(0)}));
  WaitUntil([&] { return writer.counts().stored == 1; });
  CHECK(daemon.Out({"count", "c"}) == "1\n");
}

TEST_CASE("A flush or the writer's end sends without waiting for the delay") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  {
    Writer writer = VALUE(client.NewWriter("c", {.max_delay = 24h}));
    REQUIRE_OK(writer.Append({NumberedExample(0)}));
    REQUIRE_OK(writer.Flush());
    CHECK(VALUE(client.Count("c")) == 1);
    REQUIRE_OK(writer.Append({NumberedExample(1)}));
  }
  CHECK(VALUE(client.Count("c")) == 2);
}

TEST_CASE("TryAppend returns while the daemon is frozen and loses nothing that it took") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  Writer writer = VALUE(client.NewWriter("c", {.max_queued_bytes = 2 << 20}));
  daemon.process().Signal(SIGSTOP);
  int64_t taken = 0;
  Status status;
  while (taken < 5000 && (status = writer.TryAppend({NumberedExample(taken, 1000)})).ok()) ++taken;
  daemon.process().Signal(SIGCONT);
  CHECK_ERROR(status, kResourceExhausted, "queue is full");
  CHECK(taken < 2200);
  REQUIRE_OK(writer.Flush());
  CHECK(ReadAll(client, "c").numbers == Sequence(0, taken));
}

TEST_CASE("Writers ride out crashes with nothing lost or repeated") {
  TestDaemon daemon;
  Client client = daemon.Connect();
  Client direct = daemon.Connect();
  Writer writer = VALUE(client.NewWriter("piped", {.max_delay = 0ms, .max_queued_bytes = 100'000}));
  std::atomic<bool> done = false;
  std::atomic<int64_t> piped = 0;
  std::atomic<int64_t> single = 0;
  uint64_t acknowledged = 0;
  std::jthread piping([&] {
    while (!done && writer.Append({NumberedExample(piped, 500)}).ok()) ++piped;
  });
  std::jthread appending([&] {
    for (; !done; ++single) {
      acknowledged += direct.Append("single", {{RecordView{NumberedExample(single)}}})
                          .value_or(AppendCounts{})
                          .stored;
    }
  });
  for (int crash = 0; crash < 10; ++crash) {
    const int64_t piped_before = piped;
    const int64_t single_before = single;
    WaitUntil([&] { return piped > piped_before + 500 && single > single_before + 2; });
    daemon.Restart();
  }
  done = true;
  piping.join();
  appending.join();
  REQUIRE_OK(writer.Flush());
  CHECK(writer.counts().stored == static_cast<uint64_t>(piped));
  CHECK((ReadAll(client, "piped").numbers == Sequence(0, piped)));
  CHECK(acknowledged == static_cast<uint64_t>(single));
  CHECK(ReadAll(client, "single").numbers == Sequence(0, single));
}

TEST_CASE("A writer gives up after its deadline and a later flush tries again") {
  TestDaemon daemon;
  Client client = daemon.Connect({.retry_for = 50ms});
  Writer writer = VALUE(client.NewWriter("c"));
  daemon.Kill();
  REQUIRE_OK(writer.Append({NumberedExample(0)}));
  CHECK_ERROR(writer.Flush(), kUnavailable,
              "gave up after trying for 0.05 s: no daemon is listening");
  CHECK_ERROR(writer.Append({NumberedExample(1)}), kUnavailable, "gave up");
  daemon.Start();
  REQUIRE_OK(writer.Flush());
  CHECK(ReadAll(client, "c").numbers == Numbers{0});
}

TEST_CASE("A refused record stops a writer with exactly the records before it stored") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  const int bad = GENERATE(0, 1, 1500);
  std::string position;
  Writer writer = VALUE(client.NewWriter(
      "c",
      {.on_refusal = [&](const Refusal& refusal) { position = refusal.position; }, .source = "s"}));
  for (int n = 0; n < 4000; ++n) {
    writer.Append({n == bad ? "\xff" : NumberedExample(n, 1000)}, std::to_string(n)).IgnoreError();
  }
  CHECK_ERROR(writer.Flush(), kInvalidArgument,
              bad == 1500 ? "record 1,500 is not a valid" : "is not a valid");
  CHECK(position == std::to_string(bad));
  CHECK(VALUE(client.NewWriter("c", {.source = "s"})).start_position() ==
        (bad == 0 ? "" : std::to_string(bad - 1)));
  if (bad != 0) CHECK(ReadAll(client, "c").numbers == Sequence(0, bad));
}

TEST_CASE("A running writer goes on into a collection that was deleted") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  Writer writer = VALUE(client.NewWriter("c"));
  for (const int n : {0, 1}) {
    REQUIRE_OK(writer.Append({NumberedExample(n)}));
    REQUIRE_OK(writer.Flush());
    if (n == 0) REQUIRE_OK(client.Delete("c"));
  }
  CHECK(ReadAll(client, "c").numbers == Numbers{1});
}

TEST_CASE("Writers that the daemon has forgotten go on under a new name") {
  TestDaemon daemon;
  Client client = daemon.Connect();
  Writer writer = VALUE(client.NewWriter("c"));
  // Records that are too large for the tail put their sources into the table.
  constexpr size_t kPadding = 10'000;
  for (const int n : {0, 2}) {
    REQUIRE_OK(writer.Append({NumberedExample(n, kPadding)}));
    REQUIRE_OK(writer.Flush());
    REQUIRE_OK(client.Append("c", {{RecordView{NumberedExample(n + 1, kPadding)}}}));
    REQUIRE(Run({"sqlite3", "-cmd", ".timeout 5000", daemon.state_dir() + "/store.db",
                 "DELETE FROM sources; SELECT changes()"})
                .out == "2\n");
    daemon.Restart();
  }
  CHECK(ReadAll(client, "c").numbers == Sequence(0, 4));
}

TEST_CASE("A writer gives up on a daemon that is frozen") {
  const TestDaemon daemon;
  Writer writer = VALUE(daemon.Connect({.retry_for = 0ms}).NewWriter("c"));
  for (const int n : {0, 1}) {
    REQUIRE_OK(writer.Flush());
    if (n == 1) daemon.process().Signal(SIGSTOP);
    REQUIRE_OK(writer.Append({NumberedExample(n)}));
  }
  CHECK_ERROR(writer.Flush(), kUnavailable, "is not answering");
  daemon.process().Signal(SIGCONT);
  REQUIRE_OK(writer.Flush());
  CHECK(writer.counts().stored == 2);
}

}  // namespace exampled
