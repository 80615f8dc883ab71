#include "storage/read/order.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "storage/read/resume_point.h"
#include "storage/read/shard_assignment.h"
#include "tests/support/test.h"

namespace exampled::storage {
namespace {

using Values = std::vector<uint64_t>;

Values Epoch(Range range, uint64_t seed, uint64_t epoch = 0) {
  const auto order = Traversal::Of({range, seed, ReadSpec::kEndless});
  Values positions(range.size());
  for (uint64_t i = 0; i < range.size(); ++i)
    positions[i] = order->PositionAt(epoch * range.size() + i);
  return positions;
}

// Returns how many standard deviations Pearson's statistic lies from what equal chances would give.
double Deviation(const Values& counts) {
  const auto cells = static_cast<double>(counts.size());
  const double expected = std::accumulate(counts.begin(), counts.end(), 0.0) / cells;
  double statistic = 0;
  for (const uint64_t count : counts)
    statistic += std::pow(static_cast<double>(count) - expected, 2) / expected;
  return (statistic - (cells - 1)) / std::sqrt(2 * cells);
}

}  // namespace

TEST_CASE("A shuffle visits each position of its range once") {
  for (const uint64_t size : {1, 2, 3, 4, 5, 255, 256, 257, 511, 512, 513, 1025, 65537}) {
    Values positions = Epoch({10, 10 + size}, size);
    std::sort(positions.begin(), positions.end());
    Values all(size);
    std::iota(all.begin(), all.end(), 10);
    CHECK(positions == all);
  }
}

TEST_CASE("Over many seeds a shuffle's positions and neighbours are uniform") {
  const uint64_t size = GENERATE(2, 3, 5, 9, 17, 129, 257, 513);
  Values places(size * size);
  Values neighbours(size * (size - 1));
  for (uint64_t seed = 0; seed < 4000; ++seed) {
    const Values positions = Epoch({0, size}, seed);
    for (uint64_t i = 0; i < size; ++i) {
      ++places[i * size + positions[i]];
      if (i == 0) continue;
      ++neighbours[positions[i - 1] * (size - 1) + (positions[i] + size - positions[i - 1]) % size -
                   1];
    }
  }
  CAPTURE(size);
  CHECK(std::abs(Deviation(places)) < 4.5);
  CHECK(std::abs(Deviation(neighbours)) < 4.5);
}

TEST_CASE("A shuffle differs with its seed and its epoch and its range") {
  const Values first = Epoch({0, 1000}, 7);
  CHECK(first != Epoch({0, 1000}, 8));
  CHECK(first != Epoch({0, 1000}, 7, 1));
  Values next_range = Epoch({1000, 2000}, 7);
  for (uint64_t& position : next_range) position -= 1000;
  CHECK(first != next_range);
}

TEST_CASE("The shuffle never changes because stored tokens depend on it") {
  CHECK(Epoch({0, 10}, 7) == Values{6, 3, 7, 1, 4, 9, 0, 5, 8, 2});
  Values large = Epoch({5, 100'005}, 7, 2);
  large.resize(6);
  CHECK(large == Values{94443, 2370, 9860, 45840, 96990, 45395});
}

TEST_CASE("Resharding leaves exactly the steps that were not committed") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    ShardAssignment assignment(100);
    Values left(400);
    std::iota(left.begin(), left.end(), 100);
    for (int generation = 0; generation < 6; ++generation) {
      ShardAssignment::Committed committed(1 + random() % 5);
      for (uint64_t& steps : committed) steps = random() % 8;
      Values kept;
      for (size_t step = 0; step < left.size(); ++step) {
        if (step / committed.size() >= committed[step % committed.size()])
          kept.push_back(left[step]);
      }
      left = kept;
      assignment.Remove(committed);
      ShardAssignment restored(assignment.first_index());
      for (const ShardAssignment::Committed& each : assignment.removed()) restored.Remove(each);
      Values assigned;
      for (size_t step = 0; step < left.size(); ++step) assigned.push_back(restored.IndexAt(step));
      REQUIRE(assigned == left);
      const uint64_t index = random() % 500;
      REQUIRE(assignment.StepAt(index) ==
              std::lower_bound(left.begin(), left.end(), index) - left.begin() + 0UL);
    }
  }
}

TEST_CASE("A shard assignment forgets generations once later ones have read what they left") {
  ShardAssignment assignment;
  for (int i = 0; i < 1000; ++i)
    assignment.Remove(i % 2 == 0 ? ShardAssignment::Committed{9, 5}
                                 : ShardAssignment::Committed{4, 7, 6});
  CHECK(assignment.removed().size() <= 2);
}

TEST_CASE("A minted token gives its resume point back and any change to it is noticed") {
  const ResumePoint point = GENERATE(
      ResumePoint{.identity = 1, .step = 8, .record = 7},
      ResumePoint{.identity = ~0ULL, .step = 0, .ended = true},
      ResumePoint{.identity = 2, .step = 9, .record = 4, .shard = {2, 3}, .lease = Lease{5, 6, 7}},
      ResumePoint{.identity = 3,
                  .step = 1ULL << 40,
                  .record = 1ULL << 39,
                  .shard = {1000, 1024},
                  .fixed = ReadSpec{{1ULL << 32, 1ULL << 40}, ~0ULL, 4'000'000'000}},
      ResumePoint{.identity = 4, .fixed = ReadSpec{{3, 3}}, .pinned = true});
  std::string token;
  Mint(point, token);
  CHECK(ParseMinted(token) == point);
  CHECK(token.size() < 100);
  CHECK(token.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_",
                                4) == std::string::npos);
  for (size_t i = 0; i < token.size(); ++i) {
    std::string changed = token;
    changed[i] = changed[i] == 'A' ? 'B' : 'A';
    CHECK(!ParseMinted(changed));
    CHECK(!ParseMinted(token.substr(0, i)));
  }
  CHECK(!ParseMinted(token + "A"));
}

}  // namespace exampled::storage
