#include "storage/collection/tail.h"

#include "storage/maintenance/offline.h"
#include "tests/storage/test_store.h"
#include "tests/support/test.h"

namespace exampled::storage {
namespace {

std::string TrickledExample(int number) {
  return fmt::format("{:<200}", fmt::format("<{}>", number));
}

// Appends each record alone, a second apart, with a token and as the next batch of a source.
void Trickle(TestStore& test, int begin, int end) {
  for (int n = begin; n < end; ++n, test.Pass(1000)) {
    const std::string token = fmt::format("t{}", n * 7919 % 10'007);
    REQUIRE_OK(
        test.Append({{TrickledExample(n), token}},
                    fmt::format("source {{ name: 's' sequence: {} position: '{}' }}", n + 1, n)));
  }
}

}  // namespace

TEST_CASE("A lone small append writes one page and little more on average") {
  TestStore test;
  Trickle(test, 0, 2);
  CHECK(test.PagesWritten([&] { Trickle(test, 2, 12); }) == 10);
  CHECK(test.PagesWritten([&] { Trickle(test, 12, 412); }) < 400 * 3 / 2);
}

TEST_CASE("A trickle into a collection at its limit writes under three pages a record") {
  TestStore test;
  test.limits =
      GENERATE(CollectionLimits{.max_bytes = 100'000}, CollectionLimits{.max_age_ms = 500'500},
               CollectionLimits{.max_bytes = 100'000, .compress = true});
  Trickle(test, 0, 500);
  const uint64_t pages = test.PagesWritten([&] {
    for (int n = 500; n < 800; ++n) {
      Trickle(test, n, n + 1);
      REQUIRE(test.Expire(test.limits) == 1);
    }
  });
  CHECK(pages < 300 * 3);
  CHECK(VALUE(test.Read()).front() == TrickledExample(300));
  CHECK(test.Problems().empty());
}

TEST_CASE("What the tail holds is the same after a restart and once it is sealed") {
  TestStore test;
  const int64_t start = test.now;
  Trickle(test, 0, 5);
  if (GENERATE(false, true)) test.Reopen();
  if (GENERATE(false, true)) REQUIRE_OK(test.Append({{std::string(9000, 'x')}}));
  const Strings read = VALUE(test.Read("after: 't7919'"));
  CHECK(read[0] == TrickledExample(2));
  CHECK(VALUE(test.Read(fmt::format("since {{ unix_ms: {} }}", start + 2000))) == read);
  CHECK(VALUE(test.Append({{"again"}}, "source { name: 's' sequence: 5 }")).repeat());
  CHECK(VALUE(test.Append({{TrickledExample(1), "t7919"}})).counts().duplicates() == 1);
  CHECK_ERROR(test.Append({{"fresh", "new"}, {"other", "t7919"}}), kAlreadyExists, "t7919");
  CHECK_ERROR(test.Plan("after: 'new'"), kNotFound, "unknown");
  wire::ClaimSource claim;
  claim.set_collection("c");
  claim.set_name("s");
  wire::SourceClaimed claimed;
  REQUIRE_OK(test.Write([&](Writer& writer) { return writer.ClaimSource(claim, 0, claimed); }));
  CHECK(claimed.position() == "4");
  CHECK(claimed.counts().stored() == 5);
  CHECK_ERROR(test.Append({}, "source { name: 's' sequence: 6 }"), kAborted, "taken over");
}

TEST_CASE("Records that expire or are erased in the tail leave no trace") {
  TestStore test;
  Trickle(test, 0, 10);
  REQUIRE(test.Expire({.max_bytes = 1000}) == 5);
  if (GENERATE(false, true)) {
    test.Erase([](const Record& record) { return record.position == 5; });
  } else {
    REQUIRE(test.Expire({.max_bytes = 800}) == 1);
  }
  test.PurgeRemoved();
  const std::string file = ReadFile(test.scratch.Path("store.db"));
  for (int n = 0; n < 10; ++n)
    CHECK((file.find(TrickledExample(n)) != std::string::npos) == (n > 5));
  CHECK(VALUE(test.Append({{"again", "t7919"}})).counts().removed() == 1);
}

TEST_CASE(
    "A damaged tail is reported and can be repaired or erased without reusing its positions") {
  TestStore test;
  Trickle(test, 0, 10);
  REQUIRE_OK(test.Append({{"safe"}}, "collection: 'other'"));
  Scan scan = VALUE(test.Plan());
  Strings read;
  REQUIRE_OK(test.Drain(scan, read));
  test.Ruin("<7>");
  test.Reopen();
  CHECK_ERROR(test.Read(), kDataLoss, "newest records of collection \"c\"");
  CHECK(!test.Problems().empty());
  REQUIRE_OK(test.Append({{"goes on"}}, "collection: 'other'"));
  const bool repairs = GENERATE(true, false);
  if (repairs) {
    test.Close();
    CHECK_THAT(VALUE(Repair(test.scratch.path())).front(), Contains("newest small appends"));
    test.Reopen();
  } else {
    REQUIRE_OK(test.Write([](Writer& writer) { return writer.EraseAll("c").status(); }));
    test.PurgeRemoved();
  }
  CHECK(ReadFile(test.scratch.Path("store.db")).find(TrickledExample(8)) == std::string::npos);
  REQUIRE_OK(test.Append({{"new"}}));
  CHECK(VALUE(test.Read("after: '" + scan.Token() + "'")) == Strings{"new"});
  CHECK(VALUE(test.Read()).size() == (repairs ? 2 : 1));
  CHECK(test.Problems().empty());
}

TEST_CASE("Arrival times in the tail are corrected when the clock is") {
  TestStore test;
  const int64_t truth = test.now;
  test.Close();
  test.now = GENERATE(int64_t{5000}, int64_t{4'000'000'000'000});
  test.Reopen();
  Trickle(test, 0, 3);
  test.now = truth;
  Trickle(test, 3, 4);
  CHECK(VALUE(test.Read("since { age_ms: 2000 } until { age_ms: 0 }")).size() == 4);
}

}  // namespace exampled::storage
