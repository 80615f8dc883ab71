#include <random>
#include <set>

#include <exampled/limits.h>

#include "storage/maintenance/offline.h"
#include "tests/storage/test_store.h"
#include "tests/support/test.h"

namespace exampled::storage {
namespace {

constexpr int64_t kDay = 86'400'000;
const CollectionLimits kMonth{.max_age_ms = 30 * kDay};

// Appends records whose example and token are both the record's number.
void AppendNumbers(const TestStore& test, uint64_t begin, uint64_t end, size_t batch = 10'000) {
  while (begin < end) {
    Strings numbers;
    while (begin < end && numbers.size() < batch) numbers.push_back(std::to_string(begin++));
    std::vector<RecordView> records;
    for (const std::string& number : numbers) records.push_back({number, number});
    REQUIRE_OK(test.Append(records));
  }
}

TEST_CASE("A purge comes to an end while retention keeps removing records") {
  TestStore test;
  test.AppendAll(Strings(10, std::string(1000, 'x')));
  REQUIRE_OK(test.Append({{"a secret"}}, "collection: 'other'"));
  REQUIRE_OK(test.Write([](Writer& writer) { return writer.EraseAll("other").status(); }));
  PurgePass pass;
  if (GENERATE(true, false)) pass.only = "other";
  int steps = 0;
  do {
    REQUIRE(++steps < 10);
    REQUIRE_OK(test.Append({{std::string(1000, 'x')}}));
    REQUIRE(test.Expire({.max_bytes = 10'000}) == 1);
  } while (VALUE(test.store->PurgeStep(pass)));
  CHECK(VALUE(test.Sql()->Number(
            0, "SELECT count(*) FROM chunks WHERE instr(data, CAST('a secret' AS BLOB))")) == 0);
}

TEST_CASE("A repair remembers the tokens of records that were removed but not yet purged") {
  TestStore test;
  REQUIRE_OK(test.Append({{"first", "t1"}, {"second", "t2"}}));
  REQUIRE_OK(test.Write([](Writer& writer) { return writer.EraseAll("c").status(); }));
  test.Close();
  REQUIRE_OK(Repair(test.scratch.path()));
  test.Reopen();
  CHECK(VALUE(test.Append({{"second", "t2"}})).counts().duplicates() == 1);
  CHECK(test.Problems().empty());
}

}  // namespace

TEST_CASE("Counts and reads agree with a model through appends and removal and compaction") {
  std::mt19937 random(GENERATE(1, 2, 3));
  TestStore test;
  test.limits.compress = GENERATE(false, true);
  REQUIRE_OK(test.store->CountTotals());
  std::set<uint64_t> left;
  uint64_t next = 0;
  for (int round = 0; round < 25; ++round) {
    const uint64_t end = next + 1 + random() % 900;
    // The last few go into the tail.
    const uint64_t small = std::min<uint64_t>(random() % 12, end - next);
    AppendNumbers(test, next, end - small);
    AppendNumbers(test, end - small, end, 3);
    while (next < end) left.insert(next++);
    const uint64_t from = random() % next;
    const uint64_t length = random() % 1200;
    const uint64_t kept_in_ten = random() % 8;
    const bool erases = round % 3 != 0;
    const auto picks = [&](const Record& record) {
      return record.position - from < length && random() % 10 >= kept_in_ten &&
             left.erase(record.position) == 1;
    };
    if (erases) test.Erase(picks);
    if (round % 2 == 1) test.Compact();
    if (round % 4 == 3) {
      for (uint64_t gone = test.Expire({.max_bytes = 1 + random() % 6000}); gone > 0; --gone)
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
    REQUIRE(test.store->monitor().totals()->records == std::ssize(left));
    REQUIRE(test.Problems().empty());
  }
}

TEST_CASE("Tokens of removed records resume and count as duplicates up to the stated number") {
  const TestStore test;
  AppendNumbers(test, 0, kRememberedTokens + 11);
  REQUIRE(test.Expire({.max_bytes = 6}) == kRememberedTokens + 10);
  test.PurgeRemoved();
  CHECK_ERROR(test.Plan("after: '9'"), kNotFound, "unknown");
  CHECK(VALUE(test.Plan("after: '10'")).missed == kRememberedTokens - 1);
  CHECK(VALUE(test.Append({{"other bytes", "10"}})).counts().duplicates() == 1);
}

TEST_CASE("Erasing one record leaves alone the free pages that retention has left for appends") {
  const TestStore test;
  test.AppendAll(Strings(1000, std::string(20'000, 'x')), 100);
  REQUIRE(test.Expire({.max_bytes = 18'000'000}) == 100);
  for (PurgePass pass;
       VALUE(test.store->PurgeStep(pass)) || VALUE(test.store->ShrinkStep(false)) != 0;) {
  }
  REQUIRE(VALUE(test.store->FreePages()) > 200);
  const uint64_t pages = test.PagesWritten([&] {
    test.Erase([](const Record& record) { return record.position == 500; });
    for (PurgePass pass;
         VALUE(test.store->PurgeStep(pass)) || VALUE(test.store->ShrinkStep(true)) != 0;) {
    }
  });
  CHECK(pages < 60);
}

TEST_CASE("A file that is nearly all free shrinks in one step and goes on as before") {
  TestStore test;
  test.AppendAll(Strings(1000, std::string(20'000, 'x')), 100);
  REQUIRE_OK(test.Append({{"last"}}, "collection: 'other'"));
  REQUIRE_OK(test.Write([](Writer& writer) { return writer.EraseAll("c").status(); }));
  for (PurgePass pass; VALUE(test.store->PurgeStep(pass));) {
  }
  CHECK(VALUE(test.store->ShrinkStep(true)) > 2000);
  CHECK(test.BytesAfterPurge() < 400'000);
  CHECK(VALUE(test.Sql()->Number(0, "PRAGMA auto_vacuum")) == 2);
  REQUIRE_OK(test.Append({{"new"}}));
  CHECK(test.Problems().empty());
}

TEST_CASE("Erased records' arrival times go and a read of a fixed range by time still resumes") {
  TestStore test;
  const int64_t start = test.now;
  for (int i = 0; i < 600; ++i, test.Pass(1000)) REQUIRE_OK(test.Append({{std::to_string(i)}}));
  const std::string window = fmt::format("since {{ unix_ms: {} }} shuffle: 1", start + 250'000);
  const std::string token = VALUE(test.Plan(window)).Token();
  test.Erase([](const Record& record) { return record.position % 100 != 0; });
  CHECK(VALUE(test.Sql()->Number(0, "SELECT count(*) FROM arrivals")) < 15);
  CHECK(VALUE(test.Read(window + " after: '" + token + "'")).size() == 3);
  CHECK(VALUE(test.Read(fmt::format("until {{ unix_ms: {} }}", start + 100'001))) ==
        Strings{"0", "100"});
}

TEST_CASE("Records expire oldest first as time passes with the daemon running or not") {
  TestStore test;
  REQUIRE_OK(test.Append({{"a"}}));
  test.Pass(20 * kDay);
  REQUIRE_OK(test.Append({{"b"}}));
  test.Pass(10 * kDay - 1);
  CHECK(test.Expire(kMonth) == 0);
  test.Pass(1);
  CHECK(test.Expire(kMonth) == 1);
  test.Close();
  test.now += 21 * kDay;
  test.uptime = 0;
  test.Reopen();
  CHECK(test.Expire(kMonth) == 1);
}

TEST_CASE("Records that arrived before the clock was set age from when it was") {
  TestStore test;
  REQUIRE_OK(test.Append({{"old"}}));
  const int64_t truth = test.now + 40 * kDay;
  test.Close();
  test.now = 5000;
  test.Reopen();
  REQUIRE_OK(test.Append({{"new"}}));
  CHECK(test.Expire(kMonth) == 0);
  test.now = truth;
  CHECK(test.Expire(kMonth) == 1);
  CHECK(VALUE(test.Read("since { age_ms: 1000 }")) == Strings{"new"});
  test.Pass(29 * kDay);
  CHECK(test.Expire(kMonth) == 0);
  test.Pass(kDay);
  CHECK(test.Expire(kMonth) == 1);
}

TEST_CASE("A wild clock neither wipes a collection nor keeps it for ever") {
  TestStore test;
  REQUIRE_OK(test.Append({{"a"}}));
  const bool at_boot = GENERATE(false, true);
  const int64_t jump = at_boot ? 25'000 * kDay : GENERATE(50 * kDay, 25'000 * kDay);
  test.now += jump;
  if (at_boot) test.Reopen();
  REQUIRE_OK(test.Append({{"b"}}));
  CHECK(test.Expire(kMonth) == 0);
  test.now -= jump;
  test.Pass(10 * kDay);
  REQUIRE_OK(test.Append({{"c"}}));
  test.Pass(21 * kDay);
  CHECK(test.Expire(kMonth) == 2);
  CHECK(VALUE(test.Read("since { age_ms: 86400000 }")).empty());
}

}  // namespace exampled::storage
