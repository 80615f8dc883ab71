#include <filesystem>

#include "ipc/frames.h"
#include "tests/support/daemon.h"
#include "tests/support/raw_client.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

wire::Request AppendOf(const std::vector<std::string>& examples) {
  wire::Request request = RawClient::Parse("id: 2 append { collection: 'c' }");
  for (const std::string& example : examples)
    request.mutable_append()->add_records()->set_training_example(example);
  return request;
}

// Returns how many bytes the daemon has read, including those served from the page cache.
int64_t BytesRead(const TestDaemon& daemon) {
  return std::stoll(ReadFile(fmt::format("/proc/{}/io", daemon.process().pid())).substr(6));
}

}  // namespace

TEST_CASE("The daemon itself enforces the limit and validity and refuses the whole batch") {
  const TestDaemon daemon;
  RawClient client(daemon.socket());
  REQUIRE(ExampleOfSize(51'200).size() == 51'200);
  CHECK(client.Call(AppendOf({ExampleOfSize(51'200), ""})).appended().counts().stored() == 2);
  const wire::Reply too_long = client.Call(AppendOf({"", ExampleOfSize(51'201)}));
  CHECK_ERROR(too_long, kInvalidArgument,
              "record 1 of the batch is 51,201 bytes; the limit is 51,200");
  CHECK(too_long.error().refusal().index() == 1);
  CHECK_ERROR(client.Call(AppendOf({"", "", "\x0a\x05"})), kInvalidArgument,
              "record 2 of the batch is not a valid");
  CHECK(client.Call("id: 3 count { collection: 'c' }").counted().cardinality() == 2);
}

TEST_CASE("A bad collection name is refused") {
  const TestDaemon daemon;
  RawClient client(daemon.socket());
  for (const std::string& name :
       std::vector<std::string>{"", "../x", "a b", "-a", ".a", "x';--", std::string(129, 'a')}) {
    CHECK_ERROR(client.Call("id: 1 append { collection: \"" + name + "\" }"), kInvalidArgument,
                "not a valid collection name");
  }
  CHECK(client.Call("id: 1 list {}").collections().collections().empty());
}

TEST_CASE("A broken conversation closes that connection alone") {
  const TestDaemon daemon;
  RawClient good(daemon.socket());
  const auto [bytes, greet, message] = GENERATE(table<std::string, bool, std::string>({
      {"GET / HTTP/1.1\r\n\r\n", false, "Is this the right socket?"},
      {std::string("\x03\0\0\0\xff\xff\xff", 7), true, "not a message of this protocol"},
      {EncodeFrame(RawClient::Parse("id: 1 list {}")), false, "must be a Hello"},
      {EncodeFrame(RawClient::Parse("list {}")), true, "needs an id"},
      {EncodeFrame(AppendOf(std::vector<std::string>(16'385))), true, "at most 16,384 records"},
  }));
  RawClient bad(daemon.socket(), greet);
  bad.SendBytes(bytes);
  const wire::Reply reply = bad.Receive();
  CHECK(reply.id() == 0);
  CHECK_ERROR(reply, kInvalidArgument, message);
  CHECK(bad.Closed());
  CHECK(good.Call(AppendOf({""})).appended().counts().stored() == 1);
}

TEST_CASE("A newer client is told the version and which requests are unknown") {
  const TestDaemon daemon;
  RawClient client(daemon.socket(), false);
  CHECK(client.Call("id: 1 hello { version: 99 }").hello().version() == 1);
  client.SendBytes({"\x05\0\0\0\x08\x02\xfa\x7f\x00", 9});
  CHECK_ERROR(client.Receive(), kUnimplemented, "does not know this request");
  CHECK(client.Call("id: 3 status {}").has_status());
}

TEST_CASE("A stream sends no more batches than it has credit for and can be cancelled") {
  const TestDaemon daemon;
  daemon.Fill("c", 0, 10);
  RawClient client(daemon.socket());
  CHECK(client.Call("id: 5 read { collection: 'c' batch_records: 3 credit: 1 }")
            .opened()
            .cardinality() == 10);
  CHECK(client.Receive().batch().records_size() == 3);
  CHECK(client.Call("id: 6 list {}").id() == 6);
  CHECK(NumberOf(
            client.Call("id: 5 credit { batches: 1 }").batch().records(0).training_example()) == 3);
  CHECK_ERROR(client.Call("id: 5 cancel {}"), kCancelled, "cancelled");
}

TEST_CASE("Batches are bounded in bytes and the end is a message") {
  const TestDaemon daemon;
  daemon.Fill("c", 0, 100, 50'000);
  RawClient client(daemon.socket());
  client.Call("id: 5 read { collection: 'c' batch_records: 1000 credit: 100 }");
  int records = 0;
  wire::Reply reply;
  while ((reply = client.Receive()).has_batch()) {
    CHECK(reply.ByteSizeLong() < kReadBatchBytes + kMaxExampleBytes);
    records += reply.batch().records_size();
  }
  CHECK(records == 100);
  CHECK(reply.ended().range_finished());
}

TEST_CASE("With a reader that has stopped reading the daemon's memory and log stay flat") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 1000, 20'000);
  RawClient stalled(daemon.socket());
  stalled.Call("id: 1 read { collection: 'c' credit: 1000000 selection { follow: true } }");
  const auto work = [&](int rounds) {
    for (int round = 0; round < rounds; ++round) {
      const std::string after = ReadAll(client, "c", {.since = std::chrono::seconds(0)}).last_token;
      daemon.Fill("c", 0, 1000, 20'000);
      REQUIRE(ReadAll(client, "c", {.after = after}).numbers.size() == 1000);
      CHECK(std::filesystem::file_size(daemon.state_dir() + "/store.db-wal") <= 20 << 20);
    }
  };
  work(2);
  const int64_t memory = daemon.Memory("RssAnon");
  work(6);
  if (kMemoryIsReal) CHECK(daemon.Memory("RssAnon") - memory < 8 << 20);
  CHECK(NumberOf(stalled.Receive().batch().records(0).training_example()) == 0);
}

TEST_CASE("In a million records resuming reads as little at the end as at the start") {
  TestDaemon daemon;
  daemon.Fill("c", 0, 1'000'000);
  Client client = daemon.Connect();
  const std::string start = ReadAll(client, "c", {}, {.limit = 10}).last_token;
  std::string end;
  Reader all = VALUE(client.Read("c", {}, {.limit = 999'000}));
  while (all.NextBatch()) end = all.token();
  std::vector<int64_t> costs;
  for (const auto& [token, next] : {std::pair(start, 10), {end, 999'000}}) {
    REQUIRE(daemon.Stop().status == 0);
    daemon.Start();
    const int64_t before = BytesRead(daemon);
    CHECK(ReadAll(client, "c", {.after = token}, {.limit = 100}).numbers ==
          Sequence(next, next + 100));
    costs.push_back(BytesRead(daemon) - before);
  }
  CHECK(costs[0] < 400'000);
  CHECK(costs[1] < 400'000);

  // The shuffle reuses the same million records, to save storing another million.
  const int64_t memory = daemon.Memory("RssAnon");
  Reader shuffled = VALUE(client.Read("c", {.shuffle = 7}));
  std::vector<bool> seen(1'000'000);
  int64_t most_memory = 0;
  while (const auto batch = shuffled.NextBatch()) {
    for (const RecordView& record : *batch) seen[NumberOf(*record.example)] = true;
    most_memory = std::max(most_memory, daemon.Memory("RssAnon"));
  }
  CHECK((seen == std::vector<bool>(1'000'000, true)));
  if (kMemoryIsReal) CHECK(most_memory - memory < 16 << 20);
  CHECK(shuffled.token().size() < 100);
}

}  // namespace exampled
