// How the indexes of an order are dealt out to shards whose number can change.
//
// The indexes that are still to be read are numbered 0, 1, 2... These numbers are steps, and shard
// i of n takes steps i, i + n, i + 2n... When n changes, the steps that the old shards had
// committed are taken out, and the rest are numbered afresh.
#pragma once

#include <cstdint>
#include <vector>

namespace exampled::storage {

struct Shard {
  uint32_t index = 0;
  uint32_t count = 1;

  // How many of this shard's steps come before `step`.
  uint64_t StepsBefore(uint64_t step) const {
    return count == 1 ? step : (step + count - 1 - index) / count;
  }
  // Its first step that is not before `step`.
  uint64_t NextStep(uint64_t step) const { return StepsBefore(step) * count + index; }
  bool operator==(const Shard&) const = default;
};

class ShardAssignment {
 public:
  // How many of its steps each shard of one generation committed.
  using Committed = std::vector<uint64_t>;

  ShardAssignment() = default;
  explicit ShardAssignment(uint64_t first_index) : first_index_(first_index) {}

  // Takes out what a generation committed.
  void Remove(Committed committed);

  // Rises with `step`.
  uint64_t IndexAt(uint64_t step) const {
    for (auto it = generations_.rbegin(); it != generations_.rend(); ++it) step = it->OldStep(step);
    return first_index_ + step;
  }

  // The first step whose index is not before `index`.
  uint64_t StepAt(uint64_t index) const;

  // To keep a deal: ShardAssignment(first_index()), and then Remove() for each of removed(), gives
  // it back.
  uint64_t first_index() const { return first_index_; }
  std::vector<Committed> removed() const;

 private:
  class Generation {
   public:
    explicit Generation(Committed committed);

    // Between the numbering before this generation was taken out, and after.
    uint64_t OldStep(uint64_t step) const;
    uint64_t NewStep(uint64_t old_step) const;

    const Committed& committed() const { return committed_; }
    uint64_t total() const { return total_; }
    // From this step on, OldStep() only adds total().
    uint64_t uneven_until() const { return sorted_.back() * sorted_.size() - total_; }

   private:
    Committed committed_;
    Committed sorted_;
    uint64_t total_ = 0;
  };

  uint64_t first_index_ = 0;
  std::vector<Generation> generations_;  // Oldest first.
};

}  // namespace exampled::storage
