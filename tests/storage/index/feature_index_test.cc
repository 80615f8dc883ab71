#include "storage/index/feature_index.h"

#include <algorithm>

#include "base/bytes.h"
#include "exampled/proto/index.pb.h"
#include "storage/maintenance/offline.h"
#include "storage/sqlite/format.h"
#include "tests/storage/test_store.h"
#include "tests/support/test.h"

namespace exampled::storage {
namespace {

constexpr char kBalance[] = "shuffle: 1 ordering { balance: 'v' }";
constexpr char kWindows[] = "ordering { window { length: 3 stride: 2 within: 'v' } }";

// Returns examples whose first byte is one of `values`, and whose rest is their number.
Strings ValuedExamples(size_t begin, size_t end, std::string_view values) {
  Strings examples;
  for (size_t n = begin; n < end; ++n)
    examples.push_back(values[Mix64(n) % values.size()] + std::to_string(n));
  return examples;
}

std::string After(const Scan& scan) { return "after: '" + scan.Token() + "'"; }

int64_t IndexBytes(const TestStore& test) {
  return VALUE(test.Sql()->Number(0,
                                  "SELECT (SELECT total(length(data)) FROM index_segments) + 20 * "
                                  "(SELECT count(*) FROM removals)"));
}

TEST_CASE("tokens resume exactly across segments, through erasure, expiry and compaction") {
  TestStore test;
  test.AppendAll(ValuedExamples(0, 150'000, "aaaab-"), 10'000);
  test.Erase([](const Record& record) { return record.position % 1000 == 7; });
  const std::string selection = GENERATE(kBalance, "after: 'middle' ordering { rehearse: 0.5 }");
  REQUIRE_OK(test.Append({{.token = "middle"}}));
  test.AppendAll(ValuedExamples(150'000, 170'000, "ac"), 10'000);
  const std::string start = After(VALUE(test.Plan(selection)));
  Strings expected = VALUE(test.Read(start));
  const auto check = [&](absl::FunctionRef<bool(uint64_t)> is_gone) {
    std::erase_if(expected,
                  [&](const std::string& each) { return is_gone(std::stoull(each.substr(1))); });
    // The cached view is now a newer one than the token's.
    REQUIRE_OK(test.Plan(selection));
    REQUIRE((VALUE(test.Read(start)) == expected));
  };
  test.Erase(
      [](const Record& record) { return record.position > 60'000 && record.position % 9 < 6; });
  test.Compact();
  check([](uint64_t position) { return position > 60'000 && position % 9 < 6; });
  test.Expire({.max_records = 30'000});
  const uint64_t first = VALUE(test.Plan()).spec.range.begin;
  test.AppendAll(ValuedExamples(170'000, 170'010, "d"));
  test.PurgeRemoved();
  test.Reopen();
  check([&](uint64_t position) { return position < first; });
  CHECK(expected.size() > 5000);
  CHECK(test.Problems().empty());
}

TEST_CASE("windows run on from segment to segment, and stay the same when the front expires") {
  TestStore test;
  const Strings examples = ValuedExamples(0, 140'000, "ab");
  test.AppendAll(examples, 10'000);
  // A scan's visitor is passed each window's last record.
  Strings expected;
  for (const char value : {examples[0][0], examples[0][0] == 'a' ? 'b' : 'a'}) {
    for (size_t rank = 0; const std::string& example : examples) {
      if (example[0] == value && ++rank >= 3 && rank % 2 == 1) expected.push_back(example);
    }
  }
  REQUIRE((VALUE(test.Read(kWindows)) == expected));
  test.Expire({.max_records = 70'001});
  Strings later = VALUE(test.Read(kWindows));
  std::ranges::sort(later);
  std::ranges::sort(expected);
  CHECK(std::ranges::includes(expected, later));
  CHECK(later.size() >= 34'997);
}

TEST_CASE("the hash of a value leaves the files with that value's last record") {
  TestStore test;
  test.AppendAll({"a0", "b1", "a2", "b3"});
  REQUIRE_OK(test.Plan(kBalance));
  test.PurgeRemoved();
  stored::IndexValues values;
  const auto db = test.Sql();
  REQUIRE_OK(
      LoadIndexValues(*db, VALUE(ListIndexes(*db, VALUE(GetCollection(*db, "c")))).at(0), values));
  const auto hashes_in_file = [&] {
    test.PurgeRemoved();
    const std::string file = ReadFile(test.scratch.Path(kDatabaseFile));
    return std::ranges::count_if(values.hashes(), [&](uint64_t hash) {
      std::string bytes;
      AppendFixed(hash, bytes);
      return file.find(bytes) != std::string::npos;
    });
  };
  test.Erase([](const Record& record) { return record.example == "b1"; });
  CHECK(hashes_in_file() == 2);
  test.Erase([](const Record& record) { return record.example == "b3"; });
  CHECK(hashes_in_file() == 1);
  REQUIRE_OK(test.Write([](Writer& writer) { return writer.EraseAll("c").status(); }));
  CHECK(hashes_in_file() == 0);
}

TEST_CASE("an index stays bounded while a rare value keeps the collection's first record") {
  TestStore test;
  const CollectionLimits limits{.max_records = 1000, .keep_by = "v"};
  test.AppendAll({"r"});
  for (size_t n = 0; n < 600'000; n += 15'000) {
    test.AppendAll(ValuedExamples(n, n + 15'000, "ab"), 15'000);
    test.Expire(limits);
    test.PurgeRemoved();
  }
  CHECK(IndexBytes(test) < 150'000);
  CHECK(VALUE(test.Read()).front() == "r");
  CHECK(VALUE(test.Read(kBalance)).size() == 1000);
}

TEST_CASE("a trickle into a full reservoir writes little more than one into an empty collection") {
  const CollectionLimits limits = GENERATE(CollectionLimits{.max_records = 4000, .reservoir = true},
                                           CollectionLimits{.max_bytes = 800'000, .keep_by = "v"});
  TestStore test;
  const auto example = [](size_t n) { return "ab"[n % 2] + std::string(199, 'x'); };
  Strings examples;
  for (size_t n = 0; n < 4000; ++n) examples.push_back(example(n));
  test.AppendAll(examples);
  uint64_t removed = 0;
  const uint64_t pages = test.PagesWritten([&] {
    for (size_t n = 0; n < 1000; ++n) {
      test.AppendAll({example(n)});
      removed += test.Expire(limits);
    }
  });
  CHECK(removed >= 1000);
  // A chunk has six pages.
  CHECK(pages < 2500);
}

TEST_CASE("a view that does not fit the memory is refused, and a smaller one then works") {
  TestStore test;
  test.index_memory = 100'000;
  test.Reopen();
  test.AppendAll(ValuedExamples(0, 30'000, "ab"), 10'000);
  REQUIRE_OK(test.Append({{.token = "middle"}}));
  test.AppendAll(ValuedExamples(30'000, 70'000, "ab"), 10'000);
  CHECK_ERROR(test.Plan(kBalance), kResourceExhausted, "raise the daemon's max_daemon_memory");
  CHECK(VALUE(test.Read("after: 'middle' ordering { balance: 'v' }")).size() == 40'000);
}

TEST_CASE("a view of changes that were rolled back is not used again") {
  TestStore test;
  test.AppendAll({"a0", "b1", "a2", "b3"});
  REQUIRE_OK(test.Plan(kBalance));
  wire::Selection selection;
  selection.set_cursor("k");
  selection.mutable_ordering()->set_balance("v");
  Scan all = VALUE(test.Plan());
  REQUIRE_OK(test.Sql()->RunScript(
      "CREATE TRIGGER refuse BEFORE INSERT ON cursors BEGIN SELECT raise(FAIL, 'no'); END"));
  CHECK(!test.Write([&](Writer& writer) {
               RETURN_IF_ERROR(
                   writer.Erase(all, [](const Record& r) { return r.position == 1; }).status());
               return writer.OpenCursor("c", selection, 0).status();
             })
             .ok());
  test.Erase([](const Record& record) { return record.position == 3; });
  const Strings drawn = VALUE(test.Read(kBalance));
  CHECK(drawn.size() == 3);
  CHECK(std::ranges::count(drawn, "b1") != 0);
}

TEST_CASE("a repair keeps indexes and tokens, unless it loses records") {
  TestStore test;
  test.AppendAll(ValuedExamples(1000, 9000, "aab"));
  const std::string start = After(VALUE(test.Plan(kBalance)));
  test.Erase([](const Record& record) { return record.position % 5 == 0; });
  const Strings expected = VALUE(test.Read(start));
  test.Close();
  CHECK(VALUE(Repair(test.scratch.path())).empty());
  test.Reopen();
  CHECK(VALUE(test.Read(start)) == expected);

  test.PurgeRemoved();
  test.Ruin(expected.front());
  CHECK(!VALUE(Repair(test.scratch.path())).empty());
  test.Reopen();
  CHECK_ERROR(test.Read(start), kOutOfRange, "no longer knows the order");
  CHECK(test.Problems().empty());
}

TEST_CASE("at most sixteen features have an index that reads depend on") {
  TestStore test;
  test.AppendAll({"a"});
  const auto balance = [&](size_t n) {
    return test.Plan(fmt::format("ordering {{ balance: 'f{}' }}", n));
  };
  REQUIRE_OK(test.Write([](Writer& writer) {
    return writer.UpdateIndex("c", {"counted", IndexUse::Purpose::kCounting}).status();
  }));
  for (size_t n = 0; n < kMaxIndexes; ++n) REQUIRE_OK(balance(n));
  CHECK_ERROR(balance(kMaxIndexes), kFailedPrecondition, "16 other features");
  REQUIRE_OK(test.Write([](Writer& writer) { return writer.DeleteCollection("c").status(); }));
  test.PurgeRemoved();
  CHECK(VALUE(test.Sql()->Number(
            0, "SELECT (SELECT count(*) FROM index_values) + count(*) FROM feature_indexes")) == 0);
  CHECK(IndexBytes(test) == 0);
}

}  // namespace
}  // namespace exampled::storage
