#include "storage/read/order.h"

#include <optional>

#include "storage/read/permutation.h"

namespace exampled::storage {
namespace {

// The order that makes one pass in order of arrival. Each index equals its position, so the range
// can grow.
class ArrivalOrder : public Order {
 public:
  explicit ArrivalOrder(Range range) : range_(range) {}

  Range indexes() const override { return range_; }
  uint64_t PositionAt(uint64_t index) override { return index; }
  uint64_t SkipGap(uint64_t /*index*/, uint64_t gap_end) const override { return gap_end; }
  bool sequential() const override { return true; }

 private:
  const Range range_;
};

// The order that makes several passes in order of arrival. Indexes count from 0 through one epoch
// after another.
class RepeatedOrder : public Order {
 public:
  explicit RepeatedOrder(const ReadSpec& spec) : spec_(spec) {}

  Range indexes() const override {
    const uint64_t size = spec_.range.size();
    if (size == 0) return {};
    return {0,
            spec_.endless() || size >= kInfinity / spec_.epochs ? kInfinity : size * spec_.epochs};
  }
  uint64_t PositionAt(uint64_t index) override {
    return spec_.range.begin + index % spec_.range.size();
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
    const uint64_t epoch = index / range.size();
    if (!permutation_ || epoch != epoch_) {
      uint64_t key = *spec_.seed;
      for (const uint64_t part : {range.begin, range.end, epoch}) key = NextRandom(key) ^ part;
      permutation_.emplace(range.size(), NextRandom(key));
      epoch_ = epoch;
    }
    return range.begin + (*permutation_)(index % range.size());
  }
  bool sequential() const override { return false; }

 private:
  uint64_t epoch_ = 0;
  std::optional<Permutation> permutation_;
};

}  // namespace

std::unique_ptr<Order> Order::Of(const ReadSpec& spec) {
  if (spec.in_arrival_order()) return std::make_unique<ArrivalOrder>(spec.range);
  if (spec.seed) return std::make_unique<ShuffledOrder>(spec);
  return std::make_unique<RepeatedOrder>(spec);
}

}  // namespace exampled::storage
