#include "storage/read/order.h"

#include <algorithm>
#include <optional>

#include "storage/read/permutation.h"

namespace exampled::storage {
namespace {

// The order that makes one pass in order of arrival.
class ArrivalOrder : public Traversal {
 public:
  uint64_t PositionAt(uint64_t index) override { return index; }
  uint64_t IndexOf(uint64_t /*epoch*/, uint64_t position) override { return position; }
  uint64_t SkipGap(uint64_t /*index*/, uint64_t gap_end) const override { return gap_end; }
  bool sequential() const override { return true; }
};

// The order that makes several passes in order of arrival.
class RepeatedOrder : public Traversal {
 public:
  explicit RepeatedOrder(const ReadSpec& spec) : spec_(spec) {}

  uint64_t PositionAt(uint64_t index) override {
    return spec_.range.begin + index % spec_.range.size();
  }
  uint64_t IndexOf(uint64_t epoch, uint64_t position) override {
    return epoch * spec_.range.size() + position - spec_.range.begin;
  }
  uint64_t SkipGap(uint64_t index, uint64_t gap_end) const override {
    const Range range = spec_.range;
    return index - index % range.size() + std::min(gap_end, range.end) - range.begin;
  }
  bool sequential() const override { return true; }

 protected:
  const ReadSpec spec_;
};

// The order that makes any number of passes, each in a permutation of its own.
class ShuffledOrder : public RepeatedOrder {
 public:
  using RepeatedOrder::RepeatedOrder;

  uint64_t PositionAt(uint64_t index) override {
    const Range range = spec_.range;
    return range.begin + PermutationOf(index / range.size())(index % range.size());
  }
  uint64_t IndexOf(uint64_t epoch, uint64_t position) override {
    return epoch * spec_.range.size() + PermutationOf(epoch).Inverse(position - spec_.range.begin);
  }
  uint64_t SkipGap(uint64_t index, uint64_t /*gap_end*/) const override { return index + 1; }
  bool sequential() const override { return false; }

 private:
  const Permutation& PermutationOf(uint64_t epoch) {
    if (!permutation_ || epoch != epoch_) {
      const Range range = spec_.range;
      uint64_t key = *spec_.seed;
      for (const uint64_t part : {range.begin, range.end, epoch}) key = NextRandom(key) ^ part;
      permutation_.emplace(range.size(), NextRandom(key));
      epoch_ = epoch;
    }
    return *permutation_;
  }

  uint64_t epoch_ = 0;
  std::optional<Permutation> permutation_;
};

}  // namespace

std::unique_ptr<Traversal> Traversal::Of(const ReadSpec& spec) {
  if (spec.in_arrival_order()) return std::make_unique<ArrivalOrder>();
  if (spec.seed) return std::make_unique<ShuffledOrder>(spec);
  return std::make_unique<RepeatedOrder>(spec);
}

}  // namespace exampled::storage
