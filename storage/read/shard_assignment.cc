#include "storage/read/shard_assignment.h"

#include <algorithm>
#include <utility>

namespace exampled::storage {

ShardAssignment::Generation::Generation(Committed committed)
    : committed_(std::move(committed)), sorted_(committed_) {
  std::sort(sorted_.begin(), sorted_.end());
  for (const uint64_t steps : sorted_) total_ += steps;
}

uint64_t ShardAssignment::Generation::OldStep(uint64_t step) const {
  if (step >= uneven_until()) return step + total_;
  // The old shards took their steps in rounds, one each. A shard's step in round r is left if the
  // shard committed at most r steps. So between two neighbouring counts in `sorted_`, every round
  // has the same number of steps left, which is `width`.
  size_t width = 1;
  for (;; ++width) {
    const uint64_t steps = (sorted_[width] - sorted_[width - 1]) * width;
    if (step < steps) break;
    step -= steps;
  }
  const uint64_t round = sorted_[width - 1] + step / width;
  uint64_t to_pass = step % width;
  size_t shard = 0;
  while (committed_[shard] > round || to_pass-- > 0) ++shard;
  return round * committed_.size() + shard;
}

uint64_t ShardAssignment::Generation::NewStep(uint64_t old_step) const {
  const auto count = static_cast<uint32_t>(committed_.size());
  uint64_t step = old_step;
  for (uint32_t i = 0; i < count; ++i) {
    step -= std::min(committed_[i], Shard{i, count}.StepsBefore(old_step));
  }
  return step;
}

void ShardAssignment::Remove(Committed committed) {
  if (generations_.emplace_back(std::move(committed)).total() == 0) generations_.pop_back();
  // Once later generations have read every step that the oldest one skipped, the oldest only shifts
  // the indexes by a constant, so it is merged into `first_index_`.
  while (!generations_.empty()) {
    uint64_t lowest = 0;
    for (size_t i = generations_.size() - 1; i > 0; --i) lowest = generations_[i].OldStep(lowest);
    if (lowest < generations_.front().uneven_until()) break;
    first_index_ += generations_.front().total();
    generations_.erase(generations_.begin());
  }
}

uint64_t ShardAssignment::StepAt(uint64_t index) const {
  uint64_t step = index - std::min(index, first_index_);
  for (const Generation& generation : generations_) step = generation.NewStep(step);
  return step;
}

std::vector<ShardAssignment::Committed> ShardAssignment::removed() const {
  std::vector<Committed> all;
  all.reserve(generations_.size());
  for (const Generation& generation : generations_) all.push_back(generation.committed());
  return all;
}

}  // namespace exampled::storage
