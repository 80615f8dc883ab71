// A daemon with little memory, under the work that takes the most.
#include <list>
#include <thread>

#include <exampled/event_log.h>

#include "base/wire_format.h"
#include "ipc/frames.h"
#include "tests/support/daemon.h"
#include "tests/support/raw_client.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

constexpr int kRecords = 600;
constexpr char kSchema[] =
    "feature_map { key: 'padding' value { fixed_len_feature { dtype: DT_STRING shape {} } } }";

// A daemon with the least memory that there can be.
struct Small : TestDaemon {
  explicit Small(const std::string& more = "")
      : TestDaemon("max_daemon_memory = '32MiB'\n" + more) {
    Fill("c", 0, kRecords, 20'000);
  }

  void CheckPeak(std::string_view work) const {
    const int64_t peak = Memory("VmHWM");
    ReportCount(peak >> 10, fmt::format("KiB at most, with {}", work));
    if (kMemoryIsReal) CHECK(peak < 32 << 20);
  }
};

using Job = std::function<Status(Client&)>;

// Runs the jobs at the same time, each with a client of its own, and requires that all succeed.
void RunTogether(const TestDaemon& daemon, const std::vector<Job>& jobs) {
  std::vector<Status> results(jobs.size());
  {
    std::list<std::jthread> threads;
    for (size_t i = 0; i < jobs.size(); ++i) {
      Client client = daemon.Connect({.retry_for = std::chrono::minutes(2)});
      threads.emplace_back(
          [&, i, client = std::move(client)]() mutable { results[i] = jobs[i](client); });
    }
  }
  for (const Status& result : results) REQUIRE_OK(result);
}

// Reads the collection in three sittings, and commits a state after each.
Job Trainer(int number, size_t state_bytes = kMaxCursorStateBytes) {
  return [number, state_bytes](Client& client) -> Status {
    std::optional<std::string> state;
    Numbers seen;
    for (int sitting = 0; sitting < 3; ++sitting) {
      ASSIGN_OR_RETURN(Reader reader, client.Read("c", {.cursor = fmt::format("t{}", number)},
                                                  {.limit = kRecords / 3}));
      if (reader.cursor_state() != state) return DataLoss("the state is not the last one");
      for (const RecordView& record : reader) seen.push_back(NumberOf(*record.example));
      RETURN_IF_ERROR(reader.status());
      state.emplace(state_bytes, static_cast<char>(3 * number + sitting));
      RETURN_IF_ERROR(reader.Commit(*state));
    }
    return seen == Sequence(0, kRecords) ? OkStatus() : DataLoss("the records are wrong");
  };
}

std::vector<Job> EightTrainers() {
  std::vector<Job> jobs(8);
  for (int number = 0; number < 8; ++number) jobs[number] = Trainer(number);
  return jobs;
}

Status ReadTensors(Client& client) {
  ASSIGN_OR_RETURN(
      TensorReader reader,
      client.ReadTensors("c", {.shuffle = 1}, {.batch_records = 60, .schema = kSchema}));
  size_t rows = 0;
  while (const TensorBatch* batch = reader.Next()) rows += batch->rows;
  RETURN_IF_ERROR(reader.status());
  return rows == kRecords ? OkStatus() : DataLoss("rows are missing");
}

Status AppendTheLargestBatches(Client& client) {
  const std::string example = NumberedExample(0, 50'000);
  for (int i = 0; i < 3; ++i)
    RETURN_IF_ERROR(client.Append("large", std::vector<RecordView>(80, {example})).status());
  return client.Erase("large", {.where = "n == 0"}).status();
}

Status AppendTheMostRecords(Client& client) {
  std::vector<std::string> tokens(kMaxBatchRecords);
  std::vector<RecordView> records(kMaxBatchRecords);
  for (size_t i = 0; i < tokens.size(); ++i)
    records[i] = {"", tokens[i] = fmt::format("{:x<200}", i)};
  RETURN_IF_ERROR(client.Append("many", records).status());
  RETURN_IF_ERROR(client.Get("many", std::span(tokens).first(2000)).status());
  return client.Delete("many").status();
}

Status DescribeTheMostFeatures(Client& client) {
  ASSIGN_OR_RETURN(Writer writer, client.NewWriter("wide"));
  for (int row = 0; row < 600; ++row) {
    ExampleBuilder example;
    for (int column = 0; column < 400; ++column)
      example.Bytes(fmt::format("f{}", column), fmt::format("{:y<60}", row));
    RETURN_IF_ERROR(writer.Append({example.Build()}));
  }
  RETURN_IF_ERROR(writer.Flush());
  return client.Describe("wide").status();
}

Status CheckAndBackUp(Client& client) {
  RETURN_IF_ERROR(client.Check().status());
  const Status copied = client.Backup([](std::string_view, uint64_t) { return OkStatus(); });
  // An erasure may overtake it.
  return absl::IsAborted(copied) ? OkStatus() : copied;
}

std::string Repeated(std::string_view bytes, size_t times) {
  std::string repeated;
  while (times-- > 0) repeated += bytes;
  return repeated;
}

}  // namespace

TEST_CASE("Trainers whose states are larger than the daemon's memory stay within 32 MiB") {
  const Small daemon;
  RunTogether(daemon, {Trainer(0, FullSize() ? 256 << 20 : 40 << 20), Trainer(1, 5 << 20),
                       Trainer(2, 5 << 20), Trainer(3)});
  CHECK(VALUE(daemon.Connect().Check()).problems.empty());
  daemon.CheckPeak("large states");
}

TEST_CASE("Eight trainers commit the largest states within 32 MiB") {
  const Small daemon;
  RunTogether(daemon, EightTrainers());
  daemon.CheckPeak("eight trainers");
}

TEST_CASE("Eight trainers commit the largest states under a limit on address space") {
  SKIP_IN_BUILD(!kMemoryIsReal, "it is about the limit");
  // A setting that is too large for the limit is lowered too.
  TestDaemon daemon(GENERATE("", "max_daemon_memory = '512MiB'"));
  daemon.Stop();
  const int mebibytes = GENERATE(96, 256);
  daemon.Start({"prlimit", fmt::format("--as={}", mebibytes << 20)});
  daemon.Fill("c", 0, kRecords, 20'000);
  RunTogether(daemon, EightTrainers());
  CHECK_THAT(daemon.process().err(),
             Contains(fmt::format("max_daemon_memory is {}.0", mebibytes / 2)));
}

TEST_CASE("Every kind of large work at once stays within 32 MiB") {
  const std::string worker =
      fmt::format("command = ['{}', 'pad', '2000', 'upto', '5000']\n", Program("test_worker"));
  const Small daemon("[workers.a]\ncollection = 'a'\n" + worker +
                     "[workers.b]\ncollection = 'b'\nreplace = true\n" + worker);
  RunTogether(daemon,
              {Trainer(0), Trainer(1), Trainer(2), ReadTensors, ReadTensors, ReadTensors,
               AppendTheLargestBatches, AppendTheMostRecords, DescribeTheMostFeatures,
               CheckAndBackUp, [](Client& client) { return client.RunWorker("a").status(); },
               [](Client& client) { return client.RunWorker("b").status(); }});
  CHECK(VALUE(daemon.Connect().Count("b")) == 5000);
  daemon.CheckPeak("every kind of work");
}

TEST_CASE("Clients that stall do not keep a daemon with 32 MiB from its trainers") {
  const Small daemon;
  std::list<RawClient> crowd;
  for (int i = 0; i < 100; ++i) {
    RawClient& client = crowd.emplace_back(daemon.socket());
    if (i % 4 == 0) {
      client.SendBytes({"\0\0\x40\0part of a frame", 19});
    } else {
      client.Send("id: 1 read { collection: 'c' credit: 100000 }");
    }
  }
  RunTogether(daemon, {Trainer(0), ReadTensors});
  daemon.CheckPeak("a hundred stalled clients");
}

TEST_CASE("Work that 32 MiB cannot hold is refused with the name of the setting") {
  const Small daemon;
  Client client = daemon.Connect();
  TensorReader reader = VALUE(client.ReadTensors("c", {}, {.schema = kSchema}));
  CHECK(reader.Next() == nullptr);
  CHECK_ERROR(reader.status(), kInvalidArgument, "max_daemon_memory");

  // Each of these values takes two bytes here, and far more once it is parsed.
  std::string event;
  AppendField(5, Repeated({"\n\0", 2}, 500'000), event);
  EventLog log = VALUE(EventLog::Open({.socket = daemon.socket()}, "run", 0));
  CHECK_ERROR(log.Add(event), kResourceExhausted, "max_daemon_memory");
  REQUIRE_OK(log.Scalar(1, "loss", 0.5));

  std::string count;
  AppendField(wire::Count::kSelectionFieldNumber, Repeated("\x78\x01", 2'000'000), count);
  std::string frame;
  BeginFrame(wire::Request::kCountFieldNumber, frame);
  EndFrame(0, 1, wire::Done(), frame += count);
  RawClient raw(daemon.socket());
  raw.SendBytes(frame);
  CHECK_ERROR(StatusOf(raw.Receive()), kInvalidArgument, "at most");

  CHECK(ReadAll(client, "c").numbers == Sequence(0, kRecords));
  daemon.CheckPeak("work that is refused");
}

TEST_CASE("A connection that was paused for others' memory is read again once they have it") {
  const Small daemon(
      "[workers.w]\ncollection = 'a'\ncommand = ['/bin/sleep', '600']\ntimeout = '1h'");
  RawClient patient(daemon.socket());
  patient.Send("id: 1 run_worker { name: 'w' }");
  std::list<RawClient> crowd;
  for (int i = 0; i < 2; ++i) crowd.emplace_back(daemon.socket()).SendBytes({"\0\0\x40\0", 4});
  REQUIRE(daemon.Connect().GetStatus().ok());
  REQUIRE(patient.Call("id: 2 status {}").has_status());
  REQUIRE(patient.Call("id: 3 status {}").has_status());
}

TEST_CASE("A worker that waits for its turn says so and then runs as it is configured by then") {
  const std::string first = "[workers.a]\ncollection = 'a'\ncommand = ['/bin/sleep', '600']\n";
  const auto second = [](int records) {
    return fmt::format("[workers.b]\ncollection = 'b'\ncommand = ['{}', 'upto', '{}']\n",
                       Program("test_worker"), records);
  };
  const Small daemon(first + "timeout = '1h'\nevery = '1h'\n" + second(1));
  Client client = daemon.Connect();
  WaitUntil([&] { return VALUE(client.ListWorkers())[0].running; });
  RawClient caller(daemon.socket());
  caller.Send("id: 1 run_worker { name: 'b' }");
  WaitUntil([&] { return !VALUE(client.ListWorkers())[1].waiting_for.empty(); });
  daemon.Reload("max_daemon_memory = '32MiB'\n" + second(2));
  CHECK(caller.Receive().appended().counts().stored() == 2);
}

TEST_CASE("A schema that was set with more memory is refused and can still be deleted") {
  TestDaemon daemon;
  std::string schema;
  for (int i = 0; i < 1000; ++i) {
    schema += fmt::format(
        "feature_map {{ key: '{:k<200}' value {{ var_len_feature {{ dtype: DT_INT64 }} }} }}", i);
  }
  REQUIRE_OK(daemon.Connect().SetSchema("c", schema));
  daemon.scratch.Write("exampled.toml", "max_daemon_memory = '32MiB'");
  daemon.Restart();
  Client client = daemon.Connect();
  CHECK_ERROR(client.GetSchema("c"), kResourceExhausted, "max_daemon_memory");
  CHECK_ERROR(client.Append("c", {{RecordView{""}}}), kResourceExhausted, "max_daemon_memory");
  CHECK_ERROR(client.SetSchema("d", schema), kResourceExhausted, "max_daemon_memory");
  REQUIRE_OK(client.DeleteSchema("c"));
  REQUIRE_OK(client.Append("c", {{RecordView{""}}}));
}

TEST_CASE("A max_daemon_memory that is too small is refused and a new one takes a restart") {
  const Small daemon;
  daemon.Reload("max_daemon_memory = '16MiB'");
  CHECK_THAT(daemon.process().err(), Contains("is 16.0 MiB, and must be at least"));
  daemon.Reload("max_daemon_memory = '64MiB'");
  CHECK_THAT(daemon.process().err(), Contains("a new max_daemon_memory takes a restart"));
}

}  // namespace exampled
