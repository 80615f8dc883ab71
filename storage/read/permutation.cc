#include "storage/read/permutation.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/bytes.h"

namespace exampled::storage {
namespace {

uint64_t Mask(int bits) { return (uint64_t{1} << bits) - 1; }

}  // namespace

uint64_t NextRandom(uint64_t& state) { return Mix64(state += 0x9e3779b97f4a7c15); }

Permutation::Permutation(uint64_t size, uint64_t key) : size_(size) {
  if (size <= kTableSize) {
    for (uint64_t i = 0; i < size; ++i) {
      table_[i] = static_cast<uint8_t>(i);
      std::swap(table_[i], table_[NextRandom(key) % (i + 1)]);
    }
    return;
  }
  const auto bits = static_cast<int>(std::bit_width(size - 1));
  low_bits_ = bits / 2;
  high_bits_ = bits - low_bits_;
  for (uint64_t& round_key : keys_) round_key = NextRandom(key);
}

uint64_t Permutation::operator()(uint64_t index) const {
  if (size_ <= kTableSize) return table_[index];
  // The Feistel network permutes the numbers up to the next power of two. Repeating it until the
  // result is below `size_` (cycle walking) takes fewer than two tries on average.
  do {
    index = Encrypt(index);
  } while (index >= size_);
  return index;
}

uint64_t Permutation::Encrypt(uint64_t value) const {
  uint64_t low = value & Mask(low_bits_);
  uint64_t high = value >> low_bits_;
  // Adding, unlike exclusive-or, reaches odd permutations too.
  for (int round = 0; round < kRounds; round += 2) {
    high = (high + Mix64(low ^ keys_[round])) & Mask(high_bits_);
    low = (low + Mix64(high ^ keys_[round + 1])) & Mask(low_bits_);
  }
  return high << low_bits_ | low;
}

uint64_t Permutation::Inverse(uint64_t value) const {
  if (size_ <= kTableSize) return std::ranges::find(table_, value) - table_.begin();
  do {
    value = Decrypt(value);
  } while (value >= size_);
  return value;
}

uint64_t Permutation::Decrypt(uint64_t value) const {
  uint64_t low = value & Mask(low_bits_);
  uint64_t high = value >> low_bits_;
  for (int round = kRounds - 2; round >= 0; round -= 2) {
    low = (low - Mix64(high ^ keys_[round + 1])) & Mask(low_bits_);
    high = (high - Mix64(low ^ keys_[round])) & Mask(high_bits_);
  }
  return high << low_bits_ | low;
}

}  // namespace exampled::storage
