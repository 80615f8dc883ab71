#include <map>
#include <random>

#include "storage/read/deliveries.h"
#include "tests/storage/test_store.h"
#include "tests/support/test.h"

namespace exampled::storage {

TEST_CASE("An order says at which index each epoch visits a position") {
  const uint64_t size = GENERATE(1, 2, 256, 257, 1000, 4097);
  const std::optional<uint64_t> seed =
      GENERATE(std::optional<uint64_t>(), std::optional<uint64_t>(5));
  const auto order = Traversal::Of({{70, 70 + size}, seed, 3});
  size_t wrong = 0;
  for (uint64_t index = 0; index < 3 * size; ++index)
    wrong += order->IndexOf(index / size, order->PositionAt(index)) != index;
  CHECK(wrong == 0);
}

TEST_CASE("A read of a sparse range gives what the whole read gave less the erased records") {
  const TestStore test;
  Strings examples;
  for (int n = 0; n < 120'000; ++n) examples.push_back(std::to_string(n));
  test.AppendAll(examples, 10'000);
  // A sixth of the records are more than one window of indexes holds.
  const int kept_in = GENERATE(2, 6, 500);
  const auto is_erased = [&](uint64_t position) { return position * 7919 % 3001 % kept_in != 0; };
  std::vector<Scan> scans = {VALUE(test.Plan("shuffle: 1 epochs: 2")),
                             VALUE(test.Plan("epochs: 2")), VALUE(test.Plan("shuffle: 2"))};
  scans.back().point.shard = {1, 3};
  std::vector<Strings> expected(scans.size());
  for (size_t i = 0; i < scans.size(); ++i) {
    Scan copy = scans[i];
    REQUIRE_OK(test.Drain(copy, expected[i]));
  }
  test.Erase([&](const Record& record) { return is_erased(record.position); });
  for (size_t i = 0; i < scans.size(); ++i) {
    const size_t missed =
        std::erase_if(expected[i], [&](const std::string& n) { return is_erased(std::stoull(n)); });
    Strings read;
    REQUIRE_OK(test.Drain(scans[i], read));
    CHECK((read == expected[i]));
    CHECK(scans[i].missed == missed);
  }
}

TEST_CASE("A shuffle with a few records left among many positions takes a few turns") {
  const TestStore test;
  test.AppendAll(Strings(500'000, "x"), 16'000);
  Scan scan = VALUE(test.Plan("shuffle: 1 epochs: 10"));
  REQUIRE(test.Expire({.max_bytes = 100}) == 499'900);
  uint64_t records = 0;
  int turns = 0;
  for (; !scan.caught_up; ++turns) records += VALUE(test.reader->SkipRecords(scan));
  CHECK(records == 1000);
  CHECK(turns == 1);
}

TEST_CASE("One pass counts how often any shard from any step would get each record") {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    const uint64_t size = 1 + random() % 400;
    const auto shards = static_cast<uint32_t>(1 + random() % 3);
    Scan scan{.point = {.step = random() % size, .shard = {shards - 1, shards}},
              .spec = {{9, 9 + size}, round % 2 == 0 ? std::optional(round) : std::nullopt, 5}};
    if (round % 3 == 0) scan.assignment.Remove({random() % size, random() % size});
    const auto order = Traversal::Of(scan.spec);
    std::map<uint64_t, uint64_t> expected;
    for (uint64_t step = scan.point.shard.NextStep(scan.point.step);
         scan.assignment.IndexAt(step) < scan.spec.indexes().end; step += shards) {
      ++expected[order->PositionAt(scan.assignment.IndexAt(step))];
    }
    std::optional<Deliveries> deliveries = Deliveries::Of(scan);
    REQUIRE(deliveries);
    size_t wrong = 0;
    for (uint64_t position = 9; position < 9 + size; ++position)
      wrong += deliveries->Count(position) != expected[position];
    REQUIRE(wrong == 0);
  }
}

}  // namespace exampled::storage
