// Tests of the rules under ORDER, REFUSALS and RESENDS in protocol.proto.
#include <map>

#include "formats/tensor/schema.h"
#include "ipc/frames.h"
#include "storage/sqlite/sql.h"
#include "tests/support/daemon.h"
#include "tests/support/raw_client.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

constexpr int64_t kInvalid = -1;

// Returns an append of numbered examples. `sequence` is its request id and, if it has a source, its
// sequence number.
wire::Request BatchOf(uint64_t sequence, const Numbers& numbers, const std::string& source = "s") {
  wire::Request request = RawClient::Parse(fmt::format("id: {} append {{}}", sequence));
  wire::Append& append = *request.mutable_append();
  append.set_collection("c");
  if (!source.empty()) append.mutable_source()->set_name(source);
  if (!source.empty()) append.mutable_source()->set_sequence(sequence);
  for (const int64_t n : numbers)
    append.add_records()->set_training_example(n == kInvalid ? "\xff" : NumberedExample(n));
  return request;
}

// Sends the requests in one write, and returns their final replies by id.
std::map<uint64_t, wire::Reply> Pipeline(RawClient& client,
                                         const std::vector<wire::Request>& requests) {
  std::string frames;
  for (const wire::Request& request : requests) frames += EncodeFrame(request);
  client.SendBytes(frames);
  std::map<uint64_t, wire::Reply> replies;
  while (replies.size() < requests.size()) {
    if (wire::Reply reply = client.Receive(); !reply.has_notice()) replies[reply.id()] = reply;
  }
  return replies;
}

Numbers Stored(const TestDaemon& daemon) {
  Client client = daemon.Connect();
  return ReadAll(client, "c").numbers;
}

}  // namespace

TEST_CASE("Batches behind a refused one are never stored although another connection goes on") {
  const TestDaemon daemon;
  RawClient first(daemon.socket());
  RawClient second(daemon.socket());
  const bool refused_on_first = GENERATE(true, false);
  RawClient& refused = refused_on_first ? first : second;
  RawClient& other = refused_on_first ? second : first;
  CHECK(refused.Call(BatchOf(1, {0, kInvalid, 2})).error().refusal().index() == 1);
  REQUIRE_OK(other.Call(BatchOf(1, {0})));
  CHECK_ERROR(refused.Call(BatchOf(2, {3})), kFailedPrecondition, "sent behind a batch");
  REQUIRE_OK(other.Call(BatchOf(2, {1})));
  CHECK_ERROR(refused.Call(BatchOf(3, {4})), kFailedPrecondition, "sent behind a batch");
  CHECK(Stored(daemon) == Numbers{0, 1});
}

TEST_CASE("A refused batch may be corrected on the same connection with the next right behind it") {
  const TestDaemon daemon;
  RawClient client(daemon.socket());
  auto replies = Pipeline(client, {BatchOf(1, {0}), BatchOf(2, {kInvalid}), BatchOf(3, {9})});
  CHECK_ERROR(replies[3], kFailedPrecondition, "gap");
  for (const auto& [id, reply] : Pipeline(client, {BatchOf(2, {1}), BatchOf(3, {2})}))
    REQUIRE_OK(reply);
  CHECK(Stored(daemon) == Numbers{0, 1, 2});
}

TEST_CASE("An abandoned connection cannot add to a batch that a newer one has cut short") {
  const TestDaemon daemon;
  RawClient abandoned(daemon.socket());
  RawClient newer(daemon.socket());
  REQUIRE_OK(newer.Call(BatchOf(1, {0})));
  auto replies = Pipeline(abandoned, {BatchOf(1, {0, kInvalid, 2}), BatchOf(2, {3})});
  CHECK(replies[1].appended().repeat());
  CHECK_ERROR(replies[2], kFailedPrecondition, "sent behind a batch");
  CHECK(Stored(daemon) == Numbers{0});
}

TEST_CASE("A source may go back and forth between connections and be resent after a restart") {
  TestDaemon daemon;
  for (int unused = 0; unused < 5; ++unused) daemon.Connect();
  {
    RawClient first(daemon.socket());
    RawClient second(daemon.socket());
    for (int n = 0; n < 4; ++n) REQUIRE_OK((n % 2 == 0 ? first : second).Call(BatchOf(n + 1, {n})));
  }
  daemon.Restart();
  RawClient client(daemon.socket());
  for (const auto& [id, reply] : Pipeline(client, {BatchOf(4, {3}), BatchOf(5, {4})}))
    REQUIRE_OK(reply);
  CHECK(Stored(daemon) == Sequence(0, 5));
}

TEST_CASE("A client whose appends keep failing is never stuck") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  // These are more failures than the daemon tracks for one connection.
  for (int i = 0; i < 1100; ++i)
    REQUIRE(absl::IsInvalidArgument(client.Append("c", {{RecordView{"\xff"}}}).status()));
  CHECK(VALUE(client.Append("c", {{RecordView{""}}})).stored == 1);
}

TEST_CASE("A schema applies to exactly the appends that were sent after it") {
  const TestDaemon daemon;
  daemon.Fill("c", 0, 10'000);
  wire::Request set = RawClient::Parse("id: 2 set_schema { collection: 'c' force: true }");
  set.mutable_set_schema()->set_schema(ToBinary(VALUE(ParseSchema(
      "feature_map { key: 'other' value { fixed_len_feature { dtype: DT_INT64 shape {} } } }"))));
  RawClient client(daemon.socket());
  auto replies = Pipeline(
      client, {BatchOf(1, {1}, ""), set, BatchOf(3, {3}, ""),
               RawClient::Parse("id: 4 set_schema { collection: 'c' }"), BatchOf(5, {5}, "")});
  CHECK_ERROR(replies[3], kInvalidArgument, "other");
  CHECK(Stored(daemon) == Sequence(0, 10'000) + Numbers{1, 5});
  CHECK(VALUE(daemon.Connect().GetSchema("c")).empty());
}

TEST_CASE("An erasure removes what was sent before it and nothing that was sent after it") {
  const TestDaemon daemon;
  daemon.Fill("c", 0, 10'000);
  const std::string removal =
      GENERATE("erase { collection: 'c' selection { where: 'n >= 0' } }",
               "erase { collection: 'c' all: true }", "delete { collection: 'c' }");
  RawClient client(daemon.socket());
  auto replies = Pipeline(
      client, {BatchOf(1, {1}, ""), RawClient::Parse("id: 2 " + removal), BatchOf(3, {3}, "")});
  CHECK(replies[2].deleted().records() == 10'001);
  CHECK(Stored(daemon) == Numbers{3});
}

TEST_CASE("A database error in one append does not fail those that share its transaction") {
  TestDaemon daemon;
  daemon.Stop();
  REQUIRE_OK(VALUE(storage::Database::Open(daemon.state_dir() + "/store.db",
                                           storage::Database::Access::kWrite))
                 ->Run("CREATE TRIGGER fault BEFORE INSERT ON collections WHEN new.name = 'bad' "
                       "BEGIN SELECT RAISE(ROLLBACK, 'planted'); END"));
  daemon.Start();
  wire::Request bad = BatchOf(9, {9}, "");
  bad.mutable_append()->set_collection("bad");
  RawClient client(daemon.socket());
  auto replies = Pipeline(client, {BatchOf(1, {0, 1}), bad, BatchOf(2, {2})});
  CHECK_ERROR(replies[9], kInternal, "planted");
  CHECK(replies[1].appended().counts().stored() == 2);
  CHECK(replies[2].appended().source_counts().stored() == 3);
  CHECK(Stored(daemon) == Numbers{0, 1, 2});
}

TEST_CASE("A cursor with a state is opened before the change that was sent behind its read") {
  const TestDaemon daemon;
  daemon.Fill("c", 0, 1);
  Client library = daemon.Connect();
  REQUIRE_OK(VALUE(library.Read("c", {.cursor = "k"})).Commit("weights"));
  RawClient client(daemon.socket());
  client.SendBytes(
      EncodeFrame(RawClient::Parse("id: 1 read { collection: 'c' selection { cursor: 'k' } }")) +
      EncodeFrame(RawClient::Parse("id: 2 delete_cursor { collection: 'c' cursor: 'k' }")));
  std::map<uint64_t, wire::Reply> replies;
  while (replies.size() < 2) {
    const wire::Reply reply = client.Receive();
    replies.emplace(reply.id(), reply);
  }
  CHECK(replies[1].opened().cursor_state() == "weights");
  CHECK(VALUE(library.ListCursors("c")).empty());
}

}  // namespace exampled
