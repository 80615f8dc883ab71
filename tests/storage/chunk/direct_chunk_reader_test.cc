#include "storage/chunk/direct_chunk_reader.h"

#include <filesystem>
#include <random>

#include "storage/sqlite/file_map.h"
#include "storage/sqlite/folder.h"
#include "tests/storage/test_store.h"
#include "tests/support/test.h"

namespace exampled::storage {
namespace {

std::string ExampleAt(uint64_t position, char letter = 'x') {
  return std::to_string(position) +
         std::string(position % 7 == 0 ? 20'000 : position % 900, letter);
}

void AppendExamples(const TestStore& test, uint64_t begin, uint64_t end, char letter = 'x') {
  Strings examples;
  for (uint64_t position = begin; position < end; ++position)
    examples.push_back(ExampleAt(position, letter));
  std::vector<RecordView> records;
  for (const std::string& example : examples) records.push_back({example});
  REQUIRE_OK(test.Append(records));
}

// Returns nullopt if the direct chunk reader leaves the record to SQLite.
std::optional<std::string> ReadDirectly(DirectChunkReader& direct, Database& db, uint64_t position,
                                        bool in_order) {
  direct.Begin(VALUE(GetCollection(db, "c")), in_order);
  Record record;
  if (position % 2 == 0) direct.Prefetch({{position + 7, position}});
  const bool found = direct.Read(position, record);
  direct.End();
  return found ? std::optional(std::string(record.example)) : std::nullopt;
}

}  // namespace

TEST_CASE("The direct reader finds every checkpointed record and none that is only in the log") {
  const TestStore test;
  AppendExamples(test, 0, 600);
  test.PurgeRemoved();
  AppendExamples(test, 600, 610);
  FileMap map(DatabasePath(test.scratch.path()));
  const auto db = test.Sql();
  DirectChunkReader direct(*db, GENERATE(true, false) ? &map : nullptr);
  const bool in_order = GENERATE(true, false);
  for (uint64_t i = 0; i < 600; ++i) {
    const uint64_t position = in_order ? i : i * 251 % 600;
    REQUIRE((ReadDirectly(direct, *db, position, in_order) == ExampleAt(position)));
  }
  CHECK(!ReadDirectly(direct, *db, 605, in_order));
}

TEST_CASE("The direct reader never serves what it remembers of an earlier collection") {
  const TestStore test;
  AppendExamples(test, 0, 100);
  test.PurgeRemoved();
  FileMap map(DatabasePath(test.scratch.path()));
  const auto db = test.Sql();
  DirectChunkReader direct(*db, GENERATE(true, false) ? &map : nullptr);
  REQUIRE(ReadDirectly(direct, *db, 50, false));
  REQUIRE_OK(test.Write([](Writer& writer) { return writer.DeleteCollection("c").status(); }));
  for (PurgePass pass; VALUE(test.store->PurgeStep(pass));) {
  }
  // The new collection has the old one's id, and the file still has the old one's bytes.
  AppendExamples(test, 0, 100, 'y');
  CHECK(!ReadDirectly(direct, *db, 50, false));
  test.PurgeRemoved();
  CHECK(ReadDirectly(direct, *db, 50, false) == ExampleAt(50, 'y'));
}

TEST_CASE("A mapped file that cannot be read gives no record and no signal") {
  const TestStore test;
  AppendExamples(test, 0, 600);
  test.PurgeRemoved();
  // Pages past the end of a file raise the same signal as those that the disk cannot read.
  const std::string copy = test.scratch.Path("copy");
  std::filesystem::copy_file(DatabasePath(test.scratch.path()), copy);
  FileMap map(copy);
  const auto db = test.Sql();
  DirectChunkReader direct(*db, &map);
  REQUIRE(ReadDirectly(direct, *db, 599, false) == ExampleAt(599));
  const std::shared_ptr<Mapping> first = map.Current();
  std::filesystem::resize_file(copy, 0);
  CHECK(!ReadDirectly(direct, *db, 598, false));
  CHECK(first->spoiled());
  std::filesystem::copy_file(DatabasePath(test.scratch.path()), copy,
                             std::filesystem::copy_options::overwrite_existing);
  CHECK(ReadDirectly(direct, *db, 598, false) == ExampleAt(598));
}

TEST_CASE("Reads give the same records with direct reads on and off while pages move") {
  TestStore test;
  std::unique_ptr<Reader> other = VALUE(test.store->NewReader(false));
  std::mt19937 random(1);
  for (uint64_t round = 0; round < 6; ++round) {
    AppendExamples(test, round * 200, round * 200 + 200);
    Scan scan = VALUE(test.Plan());
    REQUIRE_OK(test.Write([&](Writer& writer) {
      return writer.Erase(scan, [&](const Record& /*record*/) { return random() % 3 == 0; })
          .status();
    }));
    if (round % 2 == 0) test.PurgeRemoved();
    for (const char* selection : {"", "shuffle: 3"}) {
      const Strings direct = VALUE(test.Read(selection));
      std::swap(test.reader, other);
      REQUIRE((VALUE(test.Read(selection)) == direct));
      std::swap(test.reader, other);
      REQUIRE(direct.size() > 100);
    }
  }
}

}  // namespace exampled::storage
