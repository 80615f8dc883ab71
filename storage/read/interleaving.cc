#include "storage/read/interleaving.h"

#include <numeric>

#include <absl/numeric/int128.h>

#include "base/bytes.h"

namespace exampled::storage {
namespace {

// Returns (a * b + add) / divisor, where the product may have more than 64 bits.
uint64_t Scale(uint64_t a, uint64_t b, uint64_t add, uint64_t divisor) {
  // Many processors divide 32 bits several times as fast as 64.
  if ((a | b | add | divisor) >> 15 == 0)
    return static_cast<uint32_t>(a * b + add) / static_cast<uint32_t>(divisor);
  return absl::Uint128Low64((absl::uint128(a) * b + add) / divisor);
}

}  // namespace

Interleaving::Interleaving(std::span<const uint64_t> weights, uint64_t key) : key_(key) {
  uint64_t divisor = 0;
  for (const uint64_t weight : weights) divisor = std::gcd(divisor, weight);
  before_.reserve(weights.size() + 1);
  before_.push_back(0);
  for (const uint64_t weight : weights) before_.push_back(before_.back() + weight / divisor);
}

Interleaving::Turn Interleaving::At(uint64_t index) const {
  const uint64_t round = index / before_.back();
  const uint64_t round_key = Mix64(key_ + round);
  uint64_t turn = index % before_.back();
  size_t begin = 0;
  for (size_t end = before_.size() - 1; end - begin > 1;) {
    const size_t middle = (begin + end) / 2;
    const uint64_t all = before_[end] - before_[begin];
    const uint64_t left = before_[middle] - before_[begin];
    const bool left_is_lighter = 2 * left <= all;
    const uint64_t lighter = left_is_lighter ? left : all - left;
    const uint64_t stretch = Scale(turn, lighter, 0, all);
    const uint64_t start = Scale(stretch, all, lighter - 1, lighter);
    const uint64_t length = Scale(stretch + 1, all, lighter - 1, lighter) - start;
    const uint64_t random = Mix64(round_key ^ Mix64(middle) ^ stretch);
    const uint64_t chosen = start + absl::Uint128High64(absl::uint128(random) * length);
    ((turn == chosen) == left_is_lighter ? end : begin) = middle;
    turn = turn == chosen ? stretch : turn - stretch - (turn > chosen ? 1 : 0);
  }
  return {begin, round * (before_[begin + 1] - before_[begin]) + turn};
}

}  // namespace exampled::storage
