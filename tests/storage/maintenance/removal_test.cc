#include <random>
#include <set>

#include <exampled/limits.h>

#include "tests/storage/test_store.h"
#include "tests/support/test.h"

namespace exampled::storage {
namespace {

constexpr int64_t kDay = 86'400'000;
constexpr CollectionLimits kMonth{.max_age_ms = 30 * kDay};

// Applies retention until nothing is left to do, and returns how many records it removed.
uint64_t Expire(const TestStore& test, const CollectionLimits& retention) {
  uint64_t removed = 0;
  for (Expiry expiry{.more = true}; expiry.more; removed += expiry.removed) {
    REQUIRE_OK(
        test.store->Write([&](Writer& writer) { expiry = VALUE(writer.Expire("c", retention)); }));
  }
  return removed;
}

void Erase(const TestStore& test, absl::FunctionRef<bool(const Record&)> should_remove) {
  for (Scan scan = VALUE(test.Plan()); !scan.caught_up;) {
    REQUIRE_OK(
        test.Write([&](Writer& writer) { return writer.Erase(scan, should_remove).status(); }));
  }
}

// Appends records whose example and token are both the record's number.
void AppendNumbers(const TestStore& test, uint64_t begin, uint64_t end) {
  while (begin < end) {
    Strings numbers;
    while (begin < end && numbers.size() < 10'000) numbers.push_back(std::to_string(begin++));
    std::vector<RecordView> records;
    for (const std::string& number : numbers) records.push_back({number, number});
    REQUIRE_OK(test.Append(records));
  }
}

}  // namespace

TEST_CASE("Counts and reads agree with a model through appends and erasures and expiry") {
  std::mt19937 random(GENERATE(1, 2, 3));
  const TestStore test;
  std::set<uint64_t> left;
  uint64_t next = 0;
  for (int round = 0; round < 25; ++round) {
    const uint64_t end = next + 1 + random() % 900;
    AppendNumbers(test, next, end);
    while (next < end) left.insert(next++);
    const uint64_t from = random() % next;
    const uint64_t length = random() % 1200;
    const uint64_t one_in = 1 + random() % 3;
    Erase(test, [&](const Record& record) {
      return record.position - from < length && random() % one_in == 0 &&
             left.erase(record.position) == 1;
    });
    if (round % 4 == 3) {
      for (uint64_t gone = Expire(test, {.max_bytes = 1 + random() % 6000}); gone > 0; --gone)
        left.erase(left.begin());
    }
    if (round == 12) {
      REQUIRE_OK(test.Write([](Writer& writer) { return writer.EraseAll("c").status(); }));
      left.clear();
    }
    if (round % 5 == 4) test.PurgeRemoved();

    const uint64_t after = random() % next;
    Scan scan = VALUE(test.Plan(fmt::format("after: '{}'", after)));
    Strings read;
    REQUIRE_OK(test.Drain(scan, read));
    Strings expected;
    for (auto it = left.upper_bound(after); it != left.end(); ++it)
      expected.push_back(std::to_string(*it));
    REQUIRE((read == expected));
    REQUIRE(scan.missed == next - after - 1 - expected.size());
    REQUIRE(VALUE(test.Plan()).cardinality == std::ssize(left));
    Scan shuffled = VALUE(test.Plan("shuffle: 1 epochs: 2"));
    uint64_t counted = 0;
    while (!shuffled.caught_up) counted += VALUE(test.reader->SkipRecords(shuffled));
    REQUIRE(counted == 2 * left.size());
    REQUIRE(test.Problems().empty());
  }
}

TEST_CASE("Tokens of removed records resume and count as duplicates up to the stated number") {
  const TestStore test;
  AppendNumbers(test, 0, kRememberedTokens + 11);
  REQUIRE(Expire(test, {.max_bytes = 6}) == kRememberedTokens + 10);
  CHECK_ERROR(test.Plan("after: '9'"), kNotFound, "unknown");
  CHECK(VALUE(test.Plan("after: '10'")).missed == kRememberedTokens - 1);
  CHECK(VALUE(test.Append({{"other bytes", "10"}})).counts().duplicates() == 1);
}

TEST_CASE("Records expire oldest first as time passes with the daemon running or not") {
  TestStore test;
  REQUIRE_OK(test.Append({{"a"}}));
  test.Pass(20 * kDay);
  REQUIRE_OK(test.Append({{"b"}}));
  test.Pass(10 * kDay - 1);
  CHECK(Expire(test, kMonth) == 0);
  test.Pass(1);
  CHECK(Expire(test, kMonth) == 1);
  test.Close();
  test.now += 21 * kDay;
  test.uptime = 0;
  test.Reopen();
  CHECK(Expire(test, kMonth) == 1);
}

TEST_CASE("Records that arrived before the clock was set age from when it was") {
  TestStore test;
  REQUIRE_OK(test.Append({{"old"}}));
  const int64_t truth = test.now + 40 * kDay;
  test.Close();
  test.now = 5000;
  test.Reopen();
  REQUIRE_OK(test.Append({{"new"}}));
  CHECK(Expire(test, kMonth) == 0);
  test.now = truth;
  CHECK(Expire(test, kMonth) == 1);
  CHECK(VALUE(test.Read("since { age_ms: 1000 }")) == Strings{"new"});
  test.Pass(29 * kDay);
  CHECK(Expire(test, kMonth) == 0);
  test.Pass(kDay);
  CHECK(Expire(test, kMonth) == 1);
}

TEST_CASE("A wild clock neither wipes a collection nor keeps it for ever") {
  TestStore test;
  REQUIRE_OK(test.Append({{"a"}}));
  const bool at_boot = GENERATE(false, true);
  const int64_t jump = at_boot ? 25'000 * kDay : GENERATE(50 * kDay, 25'000 * kDay);
  test.now += jump;
  if (at_boot) test.Reopen();
  REQUIRE_OK(test.Append({{"b"}}));
  CHECK(Expire(test, kMonth) == 0);
  test.now -= jump;
  test.Pass(10 * kDay);
  REQUIRE_OK(test.Append({{"c"}}));
  test.Pass(21 * kDay);
  CHECK(Expire(test, kMonth) == 2);
  CHECK(VALUE(test.Read("since { age_ms: 86400000 }")).empty());
}

}  // namespace exampled::storage
