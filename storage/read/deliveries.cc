#include "storage/read/deliveries.h"

namespace exampled::storage {

std::optional<Deliveries> Deliveries::Of(const Scan& scan) {
  // Each of these costs some arithmetic for each record, within a transaction that has to be short.
  constexpr uint64_t kMaxPartialEpochs = 256;
  const uint64_t size = scan.spec.range.size();
  const uint64_t end = scan.spec.indexes().end;
  const uint64_t index = scan.assignment.IndexAt(scan.point.step);
  if (scan.spec.in_arrival_order() || scan.spec.indexed || end == ReadSpec::kInfinity ||
      index >= end || (end - index) / scan.point.shard.count < size / 4) {
    return std::nullopt;
  }
  Deliveries deliveries;
  deliveries.shard_ = scan.point.shard;
  deliveries.first_step_ = scan.point.step;
  deliveries.assignment_ = scan.assignment;
  deliveries.first_epoch_ = index / size;
  const uint64_t epochs = scan.spec.epochs - deliveries.first_epoch_;
  const bool takes_all = scan.point.shard.count == 1 && scan.assignment.removed().empty();
  const uint64_t partial = takes_all ? 1 : epochs;
  if (partial > kMaxPartialEpochs) return std::nullopt;
  for (uint64_t i = 0; i < partial; ++i)
    deliveries.partial_epochs_.push_back(Traversal::Of(scan.spec));
  deliveries.whole_epochs_ = epochs - partial;
  return deliveries;
}

uint64_t Deliveries::Count(uint64_t position) {
  uint64_t count = whole_epochs_;
  uint64_t epoch = first_epoch_;
  for (const std::unique_ptr<Traversal>& order : partial_epochs_) {
    const uint64_t index = order->IndexOf(epoch++, position);
    const uint64_t step = assignment_.StepAt(index);
    if (step >= first_step_ && shard_.NextStep(step) == step && assignment_.IndexAt(step) == index)
      ++count;
  }
  return count;
}

}  // namespace exampled::storage
