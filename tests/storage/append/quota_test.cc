#include <exampled/limits.h>

#include "tests/storage/test_store.h"
#include "tests/support/test.h"

namespace exampled::storage {
namespace {

constexpr uint64_t kMiB = 1 << 20;

wire::CollectionInfo InfoOf(const TestStore& test) {
  wire::CollectionList list;
  REQUIRE_OK(test.reader->List(list));
  return list.collections(0);
}

// Returns a token of about 4 KB. These tokens do not sort by their numbers.
std::string LongToken(int number) {
  return fmt::format("{} {:4000}", number * 7919 % 1000, number);
}

void AppendLongTokens(const TestStore& test, int count, std::optional<std::string_view> example) {
  for (int begin = 0; begin < count; begin += 100) {
    Strings tokens;
    for (int n = begin; n < begin + 100; ++n) tokens.push_back(LongToken(n));
    std::vector<RecordView> records;
    for (const std::string& token : tokens) records.push_back({example, token});
    REQUIRE_OK(test.Append(records));
  }
}

Status Claim(const TestStore& test, const std::string& name, Owner owner = 0) {
  wire::ClaimSource request;
  request.set_collection("c");
  request.set_name(name);
  wire::SourceClaimed claimed;
  return test.Write(
      [&](Writer& writer) { return writer.ClaimSource(request, owner, claimed, test.limits); });
}

Status AppendAnonymously(const TestStore& test, int writer, int sequence) {
  return test
      .Append({{"x"}}, fmt::format("source {{ name: '{}' sequence: {} anonymous: true }}",
                                   LongToken(writer), sequence))
      .status();
}

Status CommitState(const TestStore& test, const std::string& cursor, size_t bytes,
                   Owner owner = 0) {
  return test.Write([&](Writer& writer) -> Status {
    wire::Selection selection;
    selection.set_cursor(cursor);
    ASSIGN_OR_RETURN(const Scan scan, writer.OpenCursor("c", selection, owner));
    wire::CommitCursor commit;
    commit.set_collection("c");
    commit.set_cursor(cursor);
    commit.add_tokens(scan.Token());
    commit.set_state(std::string(bytes, 'w'));
    return writer.CommitCursors(std::array{&std::as_const(commit)}, owner, test.limits);
  });
}

}  // namespace

TEST_CASE("Appends keep a collection near max_bytes with no retention in the background") {
  TestStore test;
  test.limits.max_bytes = 2 * kMiB;
  const std::string example(GENERATE(250, 50'000), 'x');
  for (int i = 0; i < 8; ++i) {
    REQUIRE_OK(test.Append(std::vector<RecordView>(3 * kMiB / example.size(), {example})));
    CHECK(InfoOf(test).bytes() <= 10 * kMiB);
    CHECK(InfoOf(test).bytes() >= 2 * kMiB);
  }
  CHECK(test.Problems().empty());
}

TEST_CASE("An append to a collection far over its quota removes only about as much as it adds") {
  TestStore test;
  const std::string example(50'000, 'x');
  for (int i = 0; i < 5; ++i) REQUIRE_OK(test.Append(std::vector<RecordView>(80, {example})));
  test.limits.max_bytes = 1000;
  REQUIRE_OK(test.Append({{example}}));
  CHECK(InfoOf(test).records() <= 400);
  CHECK(InfoOf(test).records() >= 300);
}

TEST_CASE("Large appends remove overdue records as fast as they add new ones") {
  TestStore test;
  test.limits.max_age_ms = 2000;
  for (int second = 0; second < 12; ++second, test.Pass(1000))
    REQUIRE_OK(test.Append(std::vector<RecordView>(5000, {"x"})));
  CHECK(InfoOf(test).records() <= 4 * 5000 + 512);
  CHECK(InfoOf(test).records() >= 2 * 5000);
}

TEST_CASE("Markers stay within the token quota and the newest resume and no record is lost") {
  TestStore test;
  test.limits.max_bytes = 100'000;
  REQUIRE_OK(test.Append({{"kept", "its token"}}));
  AppendLongTokens(test, 2000, std::nullopt);
  CHECK(test.BytesAfterPurge() < 17 * kMiB);
  CHECK(VALUE(test.Read()) == Strings{"kept"});
  REQUIRE_OK(test.Plan("after: 'its token'"));
  for (int n = 1500; n < 2000; n += 7) REQUIRE_OK(test.Plan("after: '" + LongToken(n) + "'"));
  CHECK_ERROR(test.Plan("after: '" + LongToken(0) + "'"), kNotFound, "unknown");
}

TEST_CASE("Long tokens of small records stay within the token quota and readers are told") {
  TestStore test;
  test.limits.max_bytes = 100'000;
  REQUIRE_OK(test.Append({}));
  Scan scan = VALUE(test.Plan("follow: true"));
  AppendLongTokens(test, 2000, "x");
  CHECK(test.BytesAfterPurge() < 17 * kMiB);
  Strings read;
  REQUIRE_OK(test.Drain(scan, read));
  CHECK(read.size() > 200);
  CHECK(read.size() + scan.missed == 2000);
  CHECK(test.Problems().empty());
}

TEST_CASE("Tokens five times as large as their examples cost no records within max_bytes") {
  TestStore test;
  test.limits.max_bytes = 2'400'000;
  const std::string example(40, 'x');
  for (int begin = 0; begin < 60'000; begin += 10'000) {
    Strings tokens;
    for (int n = begin; n < begin + 10'000; ++n) tokens.push_back(fmt::format("{:0200}", n));
    std::vector<RecordView> records;
    for (const std::string& token : tokens) records.push_back({example, token});
    REQUIRE_OK(test.Append(records));
  }
  REQUIRE_OK(test.Write([&](Writer& writer) { return writer.Expire("c", test.limits).status(); }));
  CHECK(InfoOf(test).records() == 60'000);
}

TEST_CASE("Named sources are refused past one user's quota until the collection is deleted") {
  TestStore test;
  test.limits.max_source_bytes = 100'000;
  REQUIRE_OK(test.Append({{"a"}}, "source { name: 'first' sequence: 1 }"));
  int claimed = 0;
  Status status;
  while ((status = Claim(test, LongToken(claimed))).ok()) REQUIRE(++claimed < 25);
  CHECK_ERROR(status, kResourceExhausted, "max_source_bytes");
  CHECK_ERROR(test.Append({{"b"}}, "source { sequence: 1 name: '" + LongToken(99) + "' }"),
              kResourceExhausted, "max_source_bytes");
  REQUIRE_OK(test.Append({{"b"}}, "source { name: 'first' sequence: 2 }"));
  REQUIRE_OK(Claim(test, LongToken(99), 1000));
  REQUIRE_OK(AppendAnonymously(test, 99, 1));

  REQUIRE_OK(test.Write([](Writer& writer) { return writer.DeleteCollection("c").status(); }));
  REQUIRE_OK(Claim(test, LongToken(98)));
  CHECK(!VALUE(test.Append({{"c"}}, "source { name: 'first' sequence: 1 }")).repeat());
  test.PurgeRemoved();
  CHECK(VALUE(test.Sql()->Number(0, "SELECT count(*) FROM sources")) == 3);
  CHECK(VALUE(test.Append({{"c"}}, "source { name: 'first' sequence: 1 }")).repeat());
}

TEST_CASE("New anonymous writers displace the idlest ones but none that was used just now") {
  TestStore test;
  int writers = 0;
  Status status;
  for (; (status = AppendAnonymously(test, writers, 1)).ok(); test.Pass(1))
    REQUIRE(++writers < 1000);
  CHECK_ERROR(status, kUnavailable, "too many writers");
  test.Pass(61'000);
  REQUIRE_OK(AppendAnonymously(test, writers, 1));
  CHECK_ERROR(AppendAnonymously(test, 0, 2), kNotFound, "idle");
  REQUIRE_OK(AppendAnonymously(test, writers - 1, 2));
  CHECK(test.BytesAfterPurge() < 10 * kMiB);
}

TEST_CASE("One user's cursor states have a quota that never refuses a state of the same size") {
  TestStore test;
  test.limits.max_total_state_bytes = 250'000;
  REQUIRE_OK(test.Append({{"a"}}));
  REQUIRE_OK(CommitState(test, "first", 100'000));
  REQUIRE_OK(CommitState(test, "second", 100'000));
  CHECK_ERROR(CommitState(test, "third", 100'000), kResourceExhausted, "max_total_state_bytes");
  REQUIRE_OK(CommitState(test, "third", 100'000, 1000));
  test.limits.max_total_state_bytes = 1000;
  REQUIRE_OK(CommitState(test, "first", 100'000));
}

TEST_CASE("A state that is committed after an erasure survives the purge of the erased ones") {
  const TestStore test;
  REQUIRE_OK(test.Append({{"a"}}));
  for (const char* cursor : {"first", "second"}) REQUIRE_OK(CommitState(test, cursor, 50'000));
  REQUIRE_OK(test.Write([](Writer& writer) { return writer.EraseAll("c").status(); }));
  REQUIRE_OK(CommitState(test, "first", 10));
  test.PurgeRemoved();
  wire::CursorList list;
  REQUIRE_OK(test.reader->ListCursors("c", 0, list));
  CHECK(list.cursors(0).state_bytes() == 10);
  CHECK(VALUE(test.Sql()->Number(0, "SELECT count(*) FROM cursor_states")) == 1);
}

TEST_CASE("Below min_free_disk no source or collection or schema is added") {
  const TestStore test;
  REQUIRE_OK(Claim(test, "known"));
  REQUIRE_OK(test.Append({{"a"}}));
  test.store->monitor().set_min_free(UINT64_MAX / 2);
  for (const Status& status :
       {Claim(test, "new"), test.Append({}, "source { name: 'new' sequence: 1 }").status(),
        test.Append({}, "collection: 'new'").status(),
        test.Write([](Writer& writer) { return writer.Create("new"); }),
        test.Write([](Writer& writer) { return writer.SetSchema("c", "a schema"); })}) {
    CHECK_ERROR(status, kResourceExhausted, "min_free_disk");
  }
  REQUIRE_OK(Claim(test, "known"));
  REQUIRE_OK(CommitState(test, "trainer", 100'000));
}

}  // namespace exampled::storage
