#include "storage/read/interleaving.h"

#include <numeric>
#include <random>

#include "tests/support/test.h"

namespace exampled::storage {
namespace {

TEST_CASE("an interleaving numbers each source's turns, and keeps each close to its share") {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<uint64_t> weights(1 + random() % 12);
    const uint64_t largest = trial % 2 == 0 ? 5 : 1'000'000'000'000;
    for (uint64_t& weight : weights) weight = 1 + random() % largest;
    const uint64_t round = std::accumulate(weights.begin(), weights.end(), uint64_t{0});
    const Interleaving interleaving(weights, random());
    std::vector<uint64_t> turns(weights.size());
    bool sound = true;
    for (uint64_t index = 0; index < 500; ++index) {
      const Interleaving::Turn turn = interleaving.At(index);
      sound &= turn.number == turns.at(turn.source)++;
      for (size_t i = 0; i < weights.size(); ++i) {
        const double share =
            static_cast<double>((index + 1) * weights[i]) / static_cast<double>(round);
        sound &=
            std::abs(static_cast<double>(turns[i]) - share) < ((index + 1) % round == 0 ? 0.5 : 3);
      }
    }
    CAPTURE(trial);
    REQUIRE(sound);
  }
}

TEST_CASE("no shard falls into step with one of two sources of nearly equal weight") {
  const std::vector<uint64_t> weights = {500'001, 499'999};
  const Interleaving interleaving(weights, 7);
  int first = 0;
  for (uint64_t index = 0; index < 20'000; index += 2) first += interleaving.At(index).source == 0;
  CHECK(first == Approx(5000).margin(200));
}

}  // namespace
}  // namespace exampled::storage
