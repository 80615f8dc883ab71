// The order in which a read visits positions. Stored tokens depend on all of it: it never changes.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace exampled::storage {

// From `begin` up to, but without, `end`.
struct Range {
  uint64_t begin = 0;
  uint64_t end = 0;

  uint64_t size() const { return end - begin; }
  bool Contains(uint64_t value) const { return value >= begin && value < end; }
  bool operator==(const Range&) const = default;
};

// A pseudo-random bijection on [0, size), in constant memory.
class Permutation {
 public:
  Permutation(uint64_t size, uint64_t key);

  uint64_t operator()(uint64_t index) const;

 private:
  // Up to this size the permutation is a table: a Feistel network that small is visibly uneven.
  static constexpr uint64_t kTableSize = 256;
  static constexpr int kRounds = 8;

  uint64_t Encrypt(uint64_t value) const;

  uint64_t size_;
  int low_bits_ = 0;
  int high_bits_ = 0;
  std::array<uint64_t, kRounds> keys_{};
  std::array<uint8_t, kTableSize> table_{};
};

// Maps the indexes of a read to positions. In arrival order an index is its own position, so the
// range can grow; in any other, indexes count from 0 through one epoch after another.
class Order {
 public:
  static constexpr uint32_t kEndless = 0;
  // Stands for the last index of endless epochs. No read gets there, and sums of it do not
  // overflow.
  static constexpr uint64_t kInfinity = uint64_t{1} << 62;

  Order(Range range, std::optional<uint64_t> seed, uint32_t epochs)
      : range_(range), seed_(seed), epochs_(epochs) {}

  bool arrival() const { return !seed_ && epochs_ == 1; }
  Range indexes() const;

  // Not const: keeps the current epoch's permutation.
  uint64_t PositionAt(uint64_t index) { return arrival() ? index : PositionInEpochs(index); }

 private:
  uint64_t PositionInEpochs(uint64_t index);

  Range range_;
  std::optional<uint64_t> seed_;
  uint32_t epochs_;
  uint64_t epoch_ = 0;
  std::optional<Permutation> permutation_;
};

}  // namespace exampled::storage
