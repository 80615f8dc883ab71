#pragma once

#include <array>
#include <cstdint>

namespace exampled::storage {

// Advances the state of a SplitMix64 generator, and returns its next number.
uint64_t NextRandom(uint64_t& state);

// Returns the seed that a reshuffled replay takes after `seed`.
inline uint64_t NextSeed(uint64_t seed) { return NextRandom(seed); }

// A pseudo-random bijection on [0, size), in constant memory. Stored tokens depend on it, so it
// never changes.
class Permutation {
 public:
  Permutation(uint64_t size, uint64_t key);

  uint64_t operator()(uint64_t index) const;
  // Returns the index that is mapped to `value`.
  uint64_t Inverse(uint64_t value) const;

 private:
  // Up to this size the permutation is a table: a Feistel network that small is visibly uneven.
  static constexpr uint64_t kTableSize = 256;
  static constexpr int kRounds = 8;

  uint64_t Encrypt(uint64_t value) const;
  uint64_t Decrypt(uint64_t value) const;

  uint64_t size_;
  int low_bits_ = 0;
  int high_bits_ = 0;
  std::array<uint64_t, kRounds> keys_{};
  std::array<uint8_t, kTableSize> table_{};
};

}  // namespace exampled::storage
