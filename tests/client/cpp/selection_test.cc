#include <algorithm>

#include "tests/support/daemon.h"
#include "tests/support/test.h"

namespace exampled {

TEST_CASE("A shuffled read keeps its range and its end token opens what has arrived since") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 50);
  const Delivered whole = ReadAll(client, "c", {.shuffle = 7});
  CHECK(whole.numbers != Sequence(0, 50));
  daemon.Fill("c", 50, 80);
  CHECK(ReadAll(client, "c", {.after = whole.tokens[9]}).numbers ==
        Numbers(whole.numbers.begin() + 10, whole.numbers.end()));
  const Delivered at_end = ReadAll(client, "c", {.after = whole.tokens.back()});
  CHECK(at_end.numbers.empty());
  CHECK(at_end.last_token == whole.last_token);
  const Numbers next = ReadAll(client, "c", {.after = whole.last_token}).numbers;
  CHECK(next != Sequence(50, 80));
  CHECK(Sorted(next) == Sequence(50, 80));
  CHECK(Sorted(ReadAll(client, "c", {.after = whole.last_token, .replay = true}).numbers) ==
        Sequence(0, 80));
}

TEST_CASE("Each epoch has every record once in an order of its own") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 30);
  const Numbers all =
      ReadAll(client, "c", {.shuffle = 7, .epochs = kForever}, {.limit = 90}).numbers;
  REQUIRE(all.size() == 90);
  for (const int start : {0, 30, 60})
    CHECK(Sorted({all.begin() + start, all.begin() + start + 30}) == Sequence(0, 30));
  CHECK(!std::equal(all.begin(), all.begin() + 30, all.begin() + 30));
  CHECK(ReadAll(client, "c", {.shuffle = 7, .epochs = 3}).numbers == all);
}

TEST_CASE("Endless epochs of nothing end") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  REQUIRE_OK(client.Append("c", {}));
  CHECK(ReadAll(client, "c", {.shuffle = 1, .epochs = kForever}).numbers.empty());
}

TEST_CASE("An option that contradicts its token or its neighbours is refused") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 9);
  const std::string pin = VALUE(client.Pin("c", {.shuffle = 7}));
  const Delivered shard = ReadAll(client, "c", {.after = pin, .shard = Shard{0, 2}});
  const std::string& token = shard.tokens[0];
  CHECK_ERROR(client.Read("c", {.after = pin, .shuffle = 8}), kInvalidArgument, "with shuffle 7");
  CHECK_ERROR(client.Read("c", {.after = token, .epochs = 2}), kInvalidArgument, "with epochs 1");
  CHECK_ERROR(client.Read("c", {.after = token, .shard = Shard{1, 2}}), kInvalidArgument,
              "with shard 0/2");
  CHECK_ERROR(client.Read("c", {.after = token, .follow = true}), kInvalidArgument,
              "cannot follow");
  CHECK_ERROR(client.Read("c", {.after = pin, .until = Time()}), kInvalidArgument,
              "would narrow it");
  CHECK_ERROR(client.Read("c", {.shard = Shard{2, 2}}), kInvalidArgument, "there is no shard 2/2");
  CHECK_ERROR(client.Read("c", {.shuffle = 7, .shard = Shard{0, 2}}), kFailedPrecondition,
              "use a cursor");
  CHECK_ERROR(client.Read("c", {.after = shard.last_token}), kFailedPrecondition, "pin the range");
}

TEST_CASE("Pinned shards deal one order round-robin although records arrive between them") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 23);
  const std::optional<uint64_t> seed = GENERATE(std::optional<uint64_t>(), 7);
  const uint32_t count = GENERATE(2, 5, 30);
  const Numbers order = ReadAll(client, "c", {.shuffle = seed}).numbers;
  const std::string pin = VALUE(client.Pin("c"));
  std::string end;
  for (uint32_t i = 0; i < count; ++i) {
    daemon.Fill("c", 23 + i, 24 + i);
    Numbers expected;
    for (size_t k = i; k < order.size(); k += count) expected.push_back(order[k]);
    const Delivered shard =
        ReadAll(client, "c", {.after = pin, .shuffle = seed, .shard = Shard{i, count}});
    CHECK(shard.numbers == expected);
    end = shard.last_token;
  }
  const std::string next = VALUE(client.Pin("c", {.after = end}));
  CHECK(Sorted(ReadAll(client, "c", {.after = next}).numbers) == Sequence(23, 23 + count));
}

TEST_CASE("A count is exact or says that it is unknown or infinite") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 10);
  const std::string token = ReadAll(client, "c", {.shuffle = 1, .epochs = 2}).tokens[2];
  CHECK(VALUE(client.Count("c")) == 10);
  CHECK(VALUE(client.Count("c", {.after = token})) == 17);
  CHECK(VALUE(client.Count("c", {.shard = Shard{0, 3}})) == 4);
  CHECK(VALUE(client.Count("c", {.follow = true}, CountLevel::kScan)) == kInfiniteCardinality);
  CHECK(VALUE(client.Count("c", {.epochs = kForever})) == kInfiniteCardinality);
  CHECK(VALUE(client.Count("c", {.where = "n < 4"})) == kUnknownCardinality);
  CHECK(VALUE(client.Count("c", {.where = "n < 4"}, CountLevel::kModerate)) == kUnknownCardinality);
  CHECK(VALUE(client.Count("c", {.epochs = 2, .where = "n < 4"}, CountLevel::kScan)) == 8);
  CHECK(VALUE(client.Read("c", {.epochs = kForever}, {.limit = 25})).cardinality() == 25);
  CHECK(VALUE(client.Count("c", {.cursor = "new"})) == 10);
  CHECK(VALUE(client.ListCursors("c")).empty());
}

TEST_CASE("A filter's mistakes are pointed out") {
  const TestDaemon daemon;
  std::string notices;
  Client client = daemon.Connect({.on_notice = [&](std::string_view text) { notices += text; }});
  daemon.Fill("c", 0, 10);
  CHECK_ERROR(client.Read("c", {.where = "n < < 3"}), kInvalidArgument, "column 5");
  CHECK(ReadAll(client, "c", {.where = "n in (1, 3)"}).numbers == Numbers{1, 3});
  CHECK(notices.empty());
  CHECK(ReadAll(client, "c", {.where = "n == '3' or lable == 1"}).numbers.empty());
  CHECK_THAT(notices, Contains("\"n\"") && Contains("\"lable\""));
}

TEST_CASE("Filters that match nothing report progress and starve nobody and can be cancelled") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 1000);
  std::vector<Reader> spinning;
  spinning.reserve(6);
  for (int i = 0; i < 6; ++i)
    spinning.push_back(VALUE(client.Read("c", {.epochs = kForever, .where = "n < 0"})));
  const std::string start = spinning[0].token();
  CHECK(spinning[0].NextBatch()->empty());
  CHECK(spinning[0].token() != start);
  daemon.Fill("c", 1000, 1010);
  CHECK(ReadAll(client, "c").numbers == Sequence(0, 1010));
  spinning[0].Cancel();
  CHECK(spinning[0].Next() == nullptr);
  spinning.clear();
  WaitUntil([&] { return client.GetStatus()->connections == 1; });
}

}  // namespace exampled
