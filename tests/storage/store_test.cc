#include <algorithm>
#include <filesystem>
#include <random>

#include "storage/sqlite/format.h"
#include "tests/storage/test_store.h"
#include "tests/support/test.h"

namespace exampled::storage {
namespace {

// Appends in batches of up to `most_in_batch`.
void AppendAll(const TestStore& test, const Strings& examples, size_t most_in_batch) {
  std::mt19937 random(1);
  for (size_t i = 0; i < examples.size();) {
    std::vector<RecordView> batch(std::min(1 + random() % most_in_batch, examples.size() - i));
    for (RecordView& record : batch) record.example = examples[i++];
    REQUIRE_OK(test.Append(batch));
  }
}

}  // namespace

TEST_CASE("Records of any size come back byte for byte in order and shuffled") {
  TestStore test;
  std::mt19937 random(2);
  Strings examples(3000);
  for (size_t i = 0; i < examples.size(); ++i) {
    examples[i].resize(i < 1500             ? random() % 20
                       : random() % 20 == 0 ? random() % 51'201
                                            : random() % 900);
    for (char& byte : examples[i]) byte = static_cast<char>(random());
  }
  AppendAll(test, examples, 60);
  test.Reopen();
  CHECK((VALUE(test.Read()) == examples));
  Strings shuffled = VALUE(test.Read("shuffle: 1"));
  std::sort(shuffled.begin(), shuffled.end());
  std::sort(examples.begin(), examples.end());
  CHECK((shuffled == examples));
}

TEST_CASE("No byte of an example lies in a B-tree page") {
  const TestStore test;
  Strings examples;
  for (size_t size = 1; size < 51'200; size += 1 + size / 9) examples.emplace_back(size, '\xa5');
  AppendAll(test, examples, 2);
  REQUIRE(VALUE(test.store->TruncateWal()));
  const std::string file = ReadFile(test.scratch.Path(kDatabaseFile));
  const auto db = test.Sql();
  int leaves = 0;
  for (Rows page = db->Query("SELECT pgoffset FROM dbstat WHERE pagetype != 'overflow'");
       page.Next(); ++leaves) {
    CHECK(file.substr(page.Int(0), kPageBytes).find("\xa5\xa5\xa5\xa5") == std::string::npos);
  }
  CHECK(leaves > 10);
  CHECK(
      VALUE(db->Number(
          0,
          "SELECT max(payload / ncell) FROM dbstat WHERE name = 'chunks' AND pagetype = 'leaf'")) ==
      kLocalBytes + 5);
}

TEST_CASE("The file stays within a quarter of its payload however the records arrive") {
  const size_t size = GENERATE(1000, 2100, 4200, 9000, 17'000, 33'000, 51'200);
  const size_t most_in_batch = GENERATE(3, 500);
  const TestStore test;
  const uint64_t empty =
      (test.store->TruncateWal().IgnoreError(), test.store->monitor().Usage().store_bytes);
  const Strings examples(1'000'000 / size, std::string(size, 'x'));
  AppendAll(test, examples, most_in_batch);
  REQUIRE(VALUE(test.store->TruncateWal()));
  CAPTURE(size, most_in_batch);
  CHECK(test.store->monitor().Usage().store_bytes - empty <= examples.size() * size * 5 / 4);
}

TEST_CASE("Damage is reported after the records before it and never served") {
  const TestStore test;
  const Strings examples(30, std::string(10'000, 'x'));
  AppendAll(test, examples, 100);
  const char* damage = GENERATE(
      // These damage a byte of an example, damage the directory, lose a row, and misplace a row.
      "UPDATE chunks SET data = CAST(substr(data, 1, 5000) || 'y' || substr(data, 5002) AS BLOB) "
      "WHERE id = ?",
      "UPDATE chunks SET data = CAST(substr(data, 1, 6) || zeroblob(2) || substr(data, 9) AS BLOB) "
      "WHERE id = ?",
      "DELETE FROM chunks WHERE id = ?",
      "UPDATE chunks SET data = (SELECT data FROM chunks ORDER BY id LIMIT 1) WHERE id = ?");
  const auto db = test.Sql();
  const int64_t key = VALUE(db->Number(0, "SELECT id FROM chunks ORDER BY id LIMIT 1 OFFSET 1"));
  REQUIRE_OK(db->Run(damage, key));
  REQUIRE(db->changes() == 1);
  Scan scan = VALUE(test.Plan());
  Strings served;
  CHECK_ERROR(test.Drain(scan, served), kDataLoss,
              fmt::format("record {} of collection \"c\"", PositionOf(key)));
  CHECK((served == Strings(PositionOf(key), examples[0])));
  REQUIRE_OK(test.Append({{"appends go on"}}));
}

TEST_CASE("A store from a newer release is refused unless it says that it is compatible") {
  TestStore test;
  REQUIRE_OK(test.Append({{"a"}}));
  REQUIRE_OK(test.Sql()->Run("UPDATE format SET version = 9"));
  test.Reopen();
  REQUIRE_OK(test.Sql()->Run("UPDATE format SET oldest_compatible = 9"));
  test.Close();
  const std::string before = ReadFile(test.scratch.Path(kDatabaseFile));
  CHECK_ERROR(Store::Open(test.scratch.path()), kFailedPrecondition, "newer release, in format 9");
  CHECK((ReadFile(test.scratch.Path(kDatabaseFile)) == before));
}

TEST_CASE("A file that is no store is left alone") {
  const Scratch scratch;
  const std::string path = scratch.Write(kDatabaseFile, std::string(5000, 'x'));
  CHECK_ERROR(Store::Open(scratch.path()), kDataLoss, "not a database");
  std::filesystem::remove(path);
  REQUIRE_OK(VALUE(Database::Open(path, Database::Access::kWrite))->Run("CREATE TABLE mine (x)"));
  CHECK_ERROR(Store::Open(scratch.path()), kFailedPrecondition, "some other program's database");
}

TEST_CASE("Times select by arrival and never go backwards") {
  TestStore test;
  const int64_t start = test.now;
  for (const auto& [example, time] : {std::pair("a", 0), {"b", 1000}, {"c", -5000}, {"d", 2000}}) {
    test.now = start + time;
    REQUIRE_OK(test.Append({{example}}));
  }
  CHECK(VALUE(test.Read("since { age_ms: 1000 }")) == Strings{"b", "c", "d"});
  CHECK(VALUE(test.Read("since { age_ms: 999 }")) == Strings{"d"});
  CHECK(VALUE(test.Read(fmt::format("until {{ unix_ms: {} }}", start + 1000))) == Strings{"a"});
  CHECK(VALUE(test.Plan("since { age_ms: 1500 } until { age_ms: 500 }")).cardinality == 2);
  CHECK_ERROR(test.Plan("since { age_ms: 1 } until { age_ms: 2 }"), kInvalidArgument, "later than");
}

TEST_CASE("Deleting a collection gives its space back and leaves its neighbour whole") {
  const TestStore test;
  const std::string example(20'000, 'x');
  for (int i = 0; i < 40; ++i) {
    REQUIRE_OK(test.Append(std::vector<RecordView>(10, {example}), "collection: 'gone'"));
    REQUIRE_OK(test.Append({{example, std::to_string(i)}}));
  }
  REQUIRE_OK(test.Write([](Writer& writer) { return writer.DeleteCollection("gone").status(); }));
  test.PurgeRemoved();
  CHECK(test.store->monitor().Usage().store_bytes < 1'200'000);
  CHECK((VALUE(test.Read()) == Strings(40, example)));
}

}  // namespace exampled::storage
