#include "tests/support/daemon.h"
#include "tests/support/raw_client.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

Numbers ReadAndCommit(Client& client, const Selection& selection,
                      std::optional<uint64_t> limit = {}) {
  Reader reader = VALUE(client.Read("c", selection, {.limit = limit}));
  Numbers numbers = Drain(reader).numbers;
  REQUIRE_OK(reader.Commit());
  return numbers;
}

}  // namespace

TEST_CASE("A cursor moves only by a commit and keeps its state with it") {
  const size_t size = kMaxCursorStateBytes + GENERATE(0, 1);
  TestDaemon daemon(fmt::format("[collections.c]\nmax_state_bytes = {}", size));
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 10);
  Reader first = VALUE(client.Read("c", {.cursor = "k"}));
  CHECK(!first.cursor_state());
  const Delivered all = Drain(first);
  const std::string weights(size, 'w');
  CHECK_ERROR(first.Commit(weights + "w"), kInvalidArgument, "the limit is 4,194,30");
  REQUIRE_OK(client.Commit("c", "k", {{all.tokens[2]}}, weights));
  REQUIRE_OK(client.Commit("c", "k", {{all.tokens[3]}}));
  REQUIRE_OK(client.Commit("c", "k", {{all.tokens[3]}}));
  CHECK_ERROR(client.Commit("c", "k", {{all.tokens[1]}}, "older"), kFailedPrecondition,
              "past this token");
  daemon.Restart();
  Reader second = VALUE(client.Read("c", {.cursor = "k"}));
  CHECK((second.cursor_state() == weights));
  CHECK(Drain(second).numbers == Sequence(4, 10));
  CHECK(VALUE(client.ListCursors("c"))[0].behind == 6);
}

TEST_CASE("Cursors in several collections move together or not at all") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  std::vector<CursorTokens> cursors;
  for (const char* name : {"a", "b"}) {
    daemon.Fill(name, 0, 10);
    cursors.push_back({name, "k", {ReadAll(client, name, {.cursor = "k"}).tokens[3]}});
  }
  const std::string stale = cursors[1].tokens[0];
  cursors[1].tokens = {ReadAll(client, "b", {.cursor = "k"}).tokens[5]};
  const std::string state(GENERATE(size_t{10}, kMaxCursorStateBytes + 1), 's');
  CHECK_ERROR(client.CommitTogether({{cursors[0], {"b", "k", {stale}}}}, state), kAborted,
              "fenced");
  CHECK(VALUE(client.ListCursors("a"))[0].behind == 10);
  CHECK(VALUE(client.ListCursors("a"))[0].state_bytes == 0);
  REQUIRE_OK(client.CommitTogether(cursors, state));
  CHECK((VALUE(client.Read("a", {.cursor = "k"})).cursor_state() == state));
  CHECK(ReadAll(client, "a", {.cursor = "k"}).numbers == Sequence(4, 10));
  CHECK(ReadAll(client, "b", {.cursor = "k"}).numbers == Sequence(6, 10));
}

TEST_CASE("A client that cannot take a large state is refused and fences nobody out") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 10);
  Reader trainer = VALUE(client.Read("c", {.cursor = "k"}));
  REQUIRE_OK(trainer.Commit(std::string(kMaxCursorStateBytes + 1, 's')));
  RawClient old(daemon.socket());
  CHECK_ERROR(old.Call("id: 1 read { collection: 'c' selection { cursor: 'k' } }"),
              kFailedPrecondition, "upgrade the client");
  REQUIRE_OK(trainer.Commit());
}

TEST_CASE("A nightly cursor gets what is new and with replay the whole window") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  const bool replay = GENERATE(false, true);
  const Selection nightly{
      .cursor = "k", .since = std::chrono::hours(720), .shuffle = 7, .replay = replay};
  int64_t stored = 0;
  for (const int64_t arrived : {20, 0, 15}) {
    daemon.Fill("c", stored, stored + arrived);
    Reader reader = VALUE(client.Read("c", nightly));
    CHECK(reader.cursor_state().value_or("0") == std::to_string(stored));
    CHECK(Sorted(Drain(reader).numbers) == Sequence(replay ? 0 : stored, stored + arrived));
    REQUIRE_OK(reader.Commit(std::to_string(stored += arrived)));
  }
}

TEST_CASE("A cursor remembers its options and refuses others") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 20);
  const Numbers all =
      ReadAll(client, "c", {.cursor = "k", .shuffle = 7, .where = "n < 10"}).numbers;
  CHECK(ReadAll(client, "c", {.cursor = "k"}).numbers == all);
  CHECK(ReadAll(client, "c", {.cursor = "k", .where = "(n<10)"}).numbers == all);
  CHECK_ERROR(client.Read("c", {.cursor = "k", .shuffle = 8}), kFailedPrecondition,
              "another `shuffle`");
  CHECK_ERROR(client.Read("c", {.cursor = "k", .where = "n < 11"}), kFailedPrecondition,
              "another `where`");
  CHECK_ERROR(client.Read("c", {.cursor = "k", .epochs = 2}), kFailedPrecondition,
              "another `epochs`");
}

TEST_CASE("A new reader fences the old one out for good") {
  TestDaemon daemon;
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 1);
  Reader old = VALUE(client.Read("c", {.cursor = "k", .follow = true}));
  REQUIRE(old.Next() != nullptr);
  const bool restart = GENERATE(false, true);
  if (restart) daemon.Restart();
  const Shard shard = GENERATE(Shard{0, 1}, Shard{1, 2});
  Reader young = VALUE(client.Read("c", {.cursor = "k", .shard = shard}));
  CHECK(old.Next() == nullptr);
  CHECK_ERROR(old.status(), kAborted, "fenced out");
  CHECK_ERROR(old.Commit("stale"), kAborted, "fenced out");
  REQUIRE_OK(young.Commit());
  CHECK(ReadAll(client, "c", {.cursor = "k"}).numbers == Numbers{0});
}

TEST_CASE("A cursor's tokens need that cursor and rewind within a generation") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 10);
  const Delivered all = ReadAll(client, "c", {.cursor = "k"});
  REQUIRE_OK(client.Commit("c", "k", {{all.last_token}}));
  CHECK_ERROR(client.Read("c", {.after = all.tokens[3]}), kInvalidArgument, "belongs to a cursor");
  CHECK_ERROR(client.Commit("c", "k", {{ReadAll(client, "c").last_token}}), kInvalidArgument,
              "not from a read with cursor");
  CHECK(ReadAndCommit(client, {.after = all.tokens[3], .cursor = "k"}, 2) == Numbers{4, 5});
  CHECK(ReadAll(client, "c", {.cursor = "k"}).numbers == Sequence(6, 10));
  REQUIRE_OK(client.DeleteCursor("c", "k"));
  CHECK(ReadAll(client, "c", {.cursor = "k"}).numbers == Sequence(0, 10));
  CHECK_ERROR(client.Read("c", {.after = all.tokens[3], .cursor = "k"}), kAborted, "was deleted");
}

TEST_CASE("Shards share a range and the next opens when even the empty ones have ended") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 2);
  const std::optional<uint64_t> seed = GENERATE(std::optional<uint64_t>(), 7);
  const auto shard = [&](uint32_t index) {
    return ReadAndCommit(client, {.cursor = "k", .shuffle = seed, .shard = Shard{index, 3}});
  };
  Numbers first = shard(0);
  daemon.Fill("c", 2, 11);
  first = first + shard(1);
  CHECK(Sorted(first) == Numbers{0, 1});
  CHECK(shard(0).empty());
  CHECK(shard(2).empty());
  const Numbers second = shard(0);
  CHECK(second.size() == 3);
  CHECK(Sorted(second + shard(1) + shard(2)) == Sequence(2, 11));
  // A read of one shard that finds nothing must not make later records wait until the other shards
  // have been read.
  CHECK(shard(0).empty());
  daemon.Fill("c", 11, 14);
  CHECK(shard(0).size() == 1);
}

TEST_CASE("A range whose tail is filtered out is finished by its end token") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 10);
  const Selection selection{.cursor = "k", .epochs = 2, .where = "n == 0 or n == 10"};
  CHECK(ReadAndCommit(client, selection) == Numbers{0, 0});
  daemon.Fill("c", 10, 12);
  CHECK(ReadAndCommit(client, selection) == Numbers{10, 10});
}

TEST_CASE("Several shards commit together or not at all") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 10);
  const auto take = [&](uint32_t index) {
    return ReadAll(client, "c", {.cursor = "k", .shard = Shard{index, 2}}, {.limit = 2}).last_token;
  };
  const std::string zero = take(0);
  const std::string fenced = take(1);
  const std::string one = take(1);
  CHECK_ERROR(client.Commit("c", "k", {{zero, fenced}}, "state"), kAborted, "fenced out");
  CHECK_ERROR(client.Commit("c", "k", {{zero, zero}}), kInvalidArgument, "two tokens of shard 0");
  CHECK(VALUE(client.Count("c", {.cursor = "k"})) == 10);
  REQUIRE_OK(client.Commit("c", "k", {{zero, one}}));
  CHECK(ReadAll(client, "c", {.cursor = "k"}).numbers == Sequence(4, 10));
}

TEST_CASE("Each reader of a shuffled cursor is told what it missed until one commits") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  const Selection selection{.cursor = "t", .shuffle = 7};
  const auto train = [&] {
    Reader reader = VALUE(client.Read("c", selection));
    const uint64_t missed = Drain(reader).missed;
    REQUIRE_OK(reader.Commit());
    return missed;
  };
  daemon.Fill("c", 0, 3);
  CHECK(train() == 0);
  daemon.Fill("c", 3, 10);
  REQUIRE_OK(client.Erase("c", {.where = "n < 8"}));
  CHECK(ReadAll(client, "c", selection).missed == 5);
  CHECK(train() == 5);
  CHECK(train() == 0);
}

TEST_CASE("The request that made a cursor after a token can be repeated until it commits") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 5);
  const Selection selection{.after = ReadAll(client, "c").tokens[1], .cursor = "t"};
  CHECK(ReadAll(client, "c", selection).numbers == Sequence(2, 5));
  Reader again = VALUE(client.Read("c", selection));
  CHECK(Drain(again).numbers == Sequence(2, 5));
  REQUIRE_OK(again.Commit());
  CHECK_ERROR(client.Read("c", selection), kInvalidArgument, "not from a read with cursor");
}

TEST_CASE("A follower has its cursor's state although the read begins with a notice") {
  const TestDaemon daemon;
  std::string told;
  Client client = daemon.Connect({.on_notice = [&](std::string_view text) { told = text; }});
  daemon.Fill("c", 0, 10);
  REQUIRE_OK(VALUE(client.Read("c", {.cursor = "k"})).Commit("weights"));
  Reader reader = VALUE(client.Read("c", {.cursor = "k", .follow = true}, {.refresh = true}));
  CHECK(reader.cursor_state() == "weights");
  REQUIRE(reader.Next() != nullptr);
  CHECK_THAT(told, Contains("no workers"));
}

TEST_CASE("A follower that was told of no state fails if another reader has committed one since") {
  TestDaemon daemon;
  Client client = daemon.Connect({.on_notice = [](std::string_view /*text*/) {}});
  Reader late = VALUE(client.Read("c", {.cursor = "k", .follow = true}));
  REQUIRE(!late.cursor_state());
  // After the restart, `late` reconnects only when it is next used.
  daemon.Restart();
  daemon.Fill("c", 0, 10);
  REQUIRE_OK(VALUE(client.Read("c", {.cursor = "k"})).Commit("weights"));
  CHECK(late.Next() == nullptr);
  CHECK_ERROR(late.status(), kAborted, "had no state");
  CHECK(!late.Commit("fresh weights").ok());
  CHECK(VALUE(client.Read("c", {.cursor = "k"})).cursor_state() == "weights");
}

}  // namespace exampled
