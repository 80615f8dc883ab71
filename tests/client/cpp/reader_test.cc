#include <thread>

#include "tests/support/daemon.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

using namespace std::chrono_literals;

// Gives every third record a producer's token, which is not valid text.
std::string TokenFor(int n) {
  return n % 3 == 0 ? std::string("\xff\0", 2) + std::to_string(n) : "";
}

void FillWithTokens(Client& client, int count) {
  for (int n = 0; n < count; ++n) {
    REQUIRE_OK(client.Append("c", {{RecordView{NumberedExample(n), TokenFor(n)}}}));
  }
}

}  // namespace

TEST_CASE("Every token of a read resumes right after its record") {
  TestDaemon daemon;
  Client client = daemon.Connect();
  FillWithTokens(client, 13);
  const std::string pin = VALUE(client.Pin("c"));
  const Selection selection =
      GENERATE_COPY(Selection{}, Selection{.shuffle = 7}, Selection{.epochs = 3},
                    Selection{.shuffle = 7, .epochs = 3}, Selection{.shard = Shard{1, 3}},
                    Selection{.shuffle = 7, .epochs = 2, .shard = Shard{2, 3}},
                    Selection{.shuffle = 7, .where = "n > 2 and n < 9"});
  Selection first = selection;
  if (selection.shard) first.after = pin;
  const Delivered whole = ReadAll(client, "c", first, {.batch_records = 4});
  REQUIRE(whole.numbers.size() >= 4);
  daemon.Restart();
  for (size_t i = 0; i < whole.tokens.size(); ++i) {
    // The token alone is enough, and repeating the options does no harm.
    Selection again = i % 2 == 0 ? Selection{.where = selection.where} : selection;
    again.after = whole.tokens[i];
    // It is also harmless to take the token again without reading, and to resume from that one.
    again.after = ReadAll(client, "c", again, {.limit = 0}).last_token;
    const Delivered rest = ReadAll(client, "c", again);
    CHECK(rest.numbers == Numbers(whole.numbers.begin() + i + 1, whole.numbers.end()));
    CHECK(rest.tokens == std::vector(whole.tokens.begin() + i + 1, whole.tokens.end()));
  }
}

TEST_CASE("A plain read delivers the producer's token and any other puts it beside a minted one") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  FillWithTokens(client, 20);
  for (const bool plain : {true, false}) {
    Reader reader = VALUE(
        client.Read("c", plain ? Selection{} : Selection{.shuffle = 1}, {.batch_records = 3}));
    int records = 0;
    for (const RecordView& record : reader) {
      const std::string own = TokenFor(static_cast<int>(NumberOf(*record.example)));
      CHECK((plain && !own.empty() ? record.token == own : record.token.starts_with("ex1.")));
      CHECK(record.producer_token == (plain ? "" : own));
      ++records;
    }
    CHECK(records == 20);
  }
}

TEST_CASE("A token that does not belong here is refused with the reason") {
  const TestDaemon daemon;
  const TestDaemon elsewhere;
  Client client = daemon.Connect();
  Client other_store = elsewhere.Connect();
  daemon.Fill("c", 0, 3);
  daemon.Fill("d", 0, 3);
  elsewhere.Fill("c", 0, 3);
  const std::string token = ReadAll(client, "c").tokens[0];
  CHECK_ERROR(client.Read("c", {.after = "never given"}), kNotFound,
              "is unknown in collection \"c\"");
  CHECK_ERROR(client.Read("c", {.after = token.substr(0, token.size() - 1)}), kInvalidArgument,
              "garbled");
  CHECK_ERROR(client.Read("d", {.after = token}), kFailedPrecondition, "from another collection");
  CHECK_ERROR(other_store.Read("c", {.after = token}), kFailedPrecondition, "from another store");
  REQUIRE_OK(client.Delete("c"));
  daemon.Fill("c", 0, 3);
  CHECK_ERROR(client.Read("c", {.after = token}), kFailedPrecondition, "that was deleted");
}

TEST_CASE("A reader's token counts what was handed out and never what was fetched") {
  const TestDaemon daemon;
  daemon.Fill("c", 0, 1000);
  Client client = daemon.Connect();
  Reader reader = VALUE(client.Read("c"));
  CHECK(ReadAll(client, "c", {.after = reader.token()}).numbers == Sequence(0, 1000));
  for (const RecordView& record : reader) {
    if (NumberOf(*record.example) == 4) break;
  }
  CHECK(ReadAll(client, "c", {.after = reader.token()}).numbers == Sequence(5, 1000));
  CHECK(reader.NextBatch()->size() == 251);
  CHECK(ReadAll(client, "c", {.after = reader.token()}).numbers == Sequence(256, 1000));
  CHECK(Drain(reader).numbers == Sequence(256, 1000));
  CHECK(reader.finished());
}

TEST_CASE("A reader rides out crashes and keeps to its range and its limit") {
  TestDaemon daemon;
  daemon.Fill("c", 0, 600, 20'000);
  Client client = daemon.Connect();
  const Selection selection =
      GENERATE(Selection{}, Selection{.shuffle = 3}, Selection{.cursor = "k"});
  const ReadOptions options{.limit = GENERATE(std::optional<uint64_t>(), 555)};
  const Numbers unbroken = ReadAll(client, "c", selection, options).numbers;
  Reader reader = VALUE(client.Read("c", selection, options));
  Numbers numbers;
  for (const RecordView& record : reader) {
    numbers.push_back(NumberOf(*record.example));
    if (numbers.size() % 200 != 1) continue;
    daemon.Restart();
    daemon.Fill("c", 1000, 1010);
  }
  REQUIRE_OK(reader.status());
  CHECK(numbers == unbroken);
}

TEST_CASE("A dead daemon is an error and never the end of the data") {
  TestDaemon daemon;
  daemon.Fill("c", 0, 600, 20'000);
  Client client = daemon.Connect({.retry_for = 20ms});
  Reader reader = VALUE(client.Read("c"));
  Numbers numbers{NumberOf(*reader.Next()->example)};
  daemon.Kill();
  for (const RecordView& record : reader) numbers.push_back(NumberOf(*record.example));
  CHECK_ERROR(reader.status(), kUnavailable, "gave up");
  CHECK(!reader.finished());
  daemon.Start();
  CHECK(numbers + ReadAll(client, "c", {.after = reader.token()}).numbers == Sequence(0, 600));
}

TEST_CASE("A follower waits for its collection and its records until it is cancelled") {
  TestDaemon daemon;
  std::string notice;
  Client client = daemon.Connect({.on_notice = [&](std::string_view text) { notice = text; }});
  Reader reader = VALUE(client.Read("c", {.follow = true}));
  CHECK_THAT(notice, Contains("no collection \"c\" yet"));
  for (int n = 0; n < 100; ++n) {
    REQUIRE_OK(client.Append("c", {{RecordView{NumberedExample(n)}}}));
    if (n % 40 == 39) daemon.Restart();
    REQUIRE(NumberOf(*reader.Next()->example) == n);
  }
  const std::jthread canceller([&] { reader.Cancel(); });
  CHECK(reader.Next() == nullptr);
  CHECK_ERROR(reader.status(), kCancelled, "cancelled");
}

TEST_CASE("A follower is told that its collection was deleted") {
  const TestDaemon daemon;
  daemon.Fill("c", 0, 1);
  Client client = daemon.Connect();
  Reader reader = VALUE(client.Read("c", {.follow = true}));
  REQUIRE(reader.Next() != nullptr);
  REQUIRE_OK(client.Delete("c"));
  CHECK(reader.Next() == nullptr);
  CHECK_ERROR(reader.status(), kNotFound, "deleted during the read");
}

TEST_CASE("Get gives the record that a token came with in any order of reading") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 60, 30'000);
  for (const Selection& selection :
       {Selection{}, Selection{.shuffle = 1}, Selection{.cursor = "k", .shuffle = 2}}) {
    const Delivered read = ReadAll(client, "c", selection);
    Numbers numbers;
    for (const auto& record : VALUE(client.Get("c", read.tokens)))
      numbers.push_back(NumberOf(*record.training_example()));
    CHECK(numbers == read.numbers);
    CHECK_ERROR(client.Get("c", {{read.last_token}}), kInvalidArgument, "not a record");
  }
}

}  // namespace exampled
