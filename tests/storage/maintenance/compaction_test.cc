#include <random>

#include "storage/maintenance/offline.h"
#include "tests/storage/test_store.h"
#include "tests/support/test.h"

namespace exampled::storage {
namespace {

Strings RandomExamples(size_t count, size_t size) {
  std::mt19937 random(1);
  Strings examples(count, std::string(size, 0));
  for (std::string& example : examples)
    std::ranges::generate(example, [&] { return static_cast<char>(random()); });
  return examples;
}

Strings TextExamples(int count) {
  Strings examples;
  for (int n = 0; n < count; ++n)
    examples.push_back(fmt::format("<{}> {:.<300}", n, n * 7919 % 1000));
  return examples;
}

TEST_CASE("Retention steps over a damaged compressed frame") {
  TestStore test;
  test.limits.compress = true;
  const Strings examples = TextExamples(400);
  test.AppendAll(examples);
  test.Ruin("\x28\xb5\x2f\xfd");
  test.Reopen();
  const uint64_t expired = test.Expire({.max_bytes = examples[0].size() * 200});
  test.PurgeRemoved();
  CHECK(expired >= 200);
  CHECK((VALUE(test.Read()) == Strings(examples.begin() + expired, examples.end())));
}

TEST_CASE("Records that compaction has packed are compressed when the setting comes later") {
  TestStore test;
  const uint64_t empty = test.BytesAfterPurge();
  test.AppendAll(TextExamples(20'000));
  test.Erase([](const Record& record) { return record.position % 5 != 0; });
  test.Compact();
  const uint64_t packed = test.BytesAfterPurge() - empty;
  REQUIRE_OK(test.Write([](Writer& writer) { return writer.SetCompression("c", true); }));
  test.Compact();
  CHECK(test.BytesAfterPurge() - empty < packed / 3);
}

TEST_CASE("Compaction does not rewrite chunks that are small because they compress well") {
  TestStore test;
  test.limits.compress = true;
  test.AppendAll(Strings(200'000, "same"), 20'000);
  test.Erase([](const Record& record) { return record.position % 199'999 == 0; });
  CHECK(test.PagesWritten([&] { test.Compact(); }) < 20);
}

}  // namespace

TEST_CASE("Compaction packs what an erasure has left and reads and tokens do not notice") {
  const TestStore test;
  const uint64_t empty = test.BytesAfterPurge();
  test.AppendAll(RandomExamples(100'000, 100), 10'000);
  test.Erase([](const Record& record) { return record.position * 7919 % 1000 >= 10; });
  REQUIRE(test.BytesAfterPurge() - empty > 1'000'000);
  const Strings in_order = VALUE(test.Read());
  const Strings shuffled = VALUE(test.Read("shuffle: 3 epochs: 2"));
  Scan scan = VALUE(test.Plan("shuffle: 3 epochs: 2"));
  Strings read;
  for (bool more = true; more; more = VALUE(test.store->CompactStep())) {
    REQUIRE_OK(test.reader->Advance(scan, [&](const Record& record) {
      read.emplace_back(record.example);
      return false;
    }));
  }
  CHECK(test.BytesAfterPurge() - empty < 2 * 100'000);
  REQUIRE_OK(test.Drain(scan, read));
  CHECK((read == shuffled));
  CHECK((VALUE(test.Read()) == in_order));
  CHECK(test.Problems().empty());
  CHECK(test.PagesWritten([&] { CHECK(!VALUE(test.store->CompactStep())); }) == 0);
}

TEST_CASE("Compaction after a small erasure rewrites no chunk") {
  const TestStore test;
  test.AppendAll(RandomExamples(2000, 1000));
  test.Erase([](const Record& record) { return record.position % 500 == 1; });
  CHECK(test.PagesWritten([&] { test.Compact(); }) == 1);
}

TEST_CASE("Compressed records of any size come back the same and random ones take no more room") {
  const size_t size = GENERATE(0, 30, 1000, 5000, 51'200);
  const size_t batch_size = GENERATE(2, 1000);
  CAPTURE(size, batch_size);
  const Strings examples = RandomExamples(std::min<size_t>(2000, 2'000'000 / (size + 1)), size);
  const TestStore plain;
  TestStore compressed;
  compressed.limits.compress = true;
  plain.AppendAll(examples, batch_size);
  compressed.AppendAll(examples, batch_size);
  CHECK(compressed.BytesAfterPurge() <= plain.BytesAfterPurge() * 51 / 50);
  CHECK((VALUE(compressed.Read()) == examples));
  CHECK(VALUE(compressed.Read("shuffle: 1")).size() == examples.size());
  CHECK(compressed.Problems().empty());
}

TEST_CASE("Records are compressed whether they come in bulk or alone or before the setting") {
  TestStore test;
  const uint64_t empty = test.BytesAfterPurge();
  const Strings examples = TextExamples(3000);
  const size_t batch_size = GENERATE(0, 1, 1000);
  test.limits.compress = batch_size != 0;
  test.AppendAll(examples, batch_size == 0 ? 500 : batch_size);
  REQUIRE_OK(test.Write([](Writer& writer) { return writer.SetCompression("c", true); }));
  test.Compact();
  CHECK(test.BytesAfterPurge() - empty < 90'000);
  test.limits.compress = false;
  REQUIRE_OK(test.Append({{std::string(9000, 'x')}}));
  Strings read = VALUE(test.Read());
  read.pop_back();
  CHECK((read == examples));
  CHECK(test.Problems().empty());
}

TEST_CASE("Damage in a compressed frame costs only that frame and erasing everything still works") {
  TestStore test;
  test.limits.compress = true;
  test.AppendAll(TextExamples(400));
  test.Ruin("\x28\xb5\x2f\xfd");
  test.Reopen();
  CHECK_ERROR(test.Read(), kDataLoss, "record 0");
  CHECK_THAT(test.Problems().at(0), Contains("records 0 to 3"));
  Scan scan = VALUE(test.Plan());
  const auto all = [](const Record& /*record*/) { return true; };
  CHECK_ERROR(test.Write([&](Writer& writer) { return writer.Erase(scan, all).status(); }),
              kDataLoss, "checksum");
  if (GENERATE(true, false)) {
    test.Close();
    REQUIRE_OK(Repair(test.scratch.path()));
    test.Reopen();
    CHECK(VALUE(test.Read()).size() > 350);
  } else {
    REQUIRE_OK(test.Write([](Writer& writer) { return writer.EraseAll("c").status(); }));
    test.PurgeRemoved();
    CHECK(VALUE(test.Sql()->Number(0, "SELECT count(*) FROM chunks")) == 0);
  }
  CHECK(test.Problems().empty());
}

TEST_CASE("Compaction leaves a damaged chunk for a repair and goes on past it") {
  TestStore test;
  test.AppendAll(TextExamples(3000));
  test.Erase([](const Record& record) { return record.position % 50 != 0; });
  test.Ruin("<1500>");
  test.Reopen();
  test.Compact();
  CHECK(VALUE(test.Sql()->Number(0, "SELECT count(*) FROM chunks")) == 3);
  CHECK_THAT(test.Problems().at(0), Contains("record 1,500"));
}

}  // namespace exampled::storage
