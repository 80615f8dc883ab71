// The assignment of an order's indexes to shards whose number can change.
//
// The indexes that are still to be read are numbered 0, 1, 2... These numbers are steps, and shard
// i of n takes steps i, i + n, i + 2n... When n changes, the steps that the old shards had
// committed are taken out, and the rest are numbered afresh.
#pragma once

#include <cstdint>
#include <vector>

namespace exampled::storage {

// One of `count` shards, which take steps in turn. `index` is the shard's own number, from 0.
struct Shard {
  uint32_t index = 0;
  uint32_t count = 1;

  // Returns how many of this shard's steps come before `step`.
  uint64_t StepsBefore(uint64_t step) const {
    return count == 1 ? step : (step + count - 1 - index) / count;
  }
  // Returns this shard's first step that is not before `step`.
  uint64_t NextStep(uint64_t step) const { return StepsBefore(step) * count + index; }
  bool operator==(const Shard&) const = default;
};

// The mapping between steps and the indexes that are still to be read.
class ShardAssignment {
 public:
  // The number of steps that each shard of one generation committed.
  using Committed = std::vector<uint64_t>;

  ShardAssignment() = default;
  explicit ShardAssignment(uint64_t first_index) : first_index_(first_index) {}

  // Takes out the steps that a generation committed, and renumbers the rest.
  void Remove(Committed committed);

  // Returns the index that `step` stands for. A later step has a greater index.
  uint64_t IndexAt(uint64_t step) const {
    for (auto it = generations_.rbegin(); it != generations_.rend(); ++it) step = it->OldStep(step);
    return first_index_ + step;
  }

  // Returns the first step whose index is not before `index`.
  uint64_t StepAt(uint64_t index) const;

  // These two are for storing an assignment. To rebuild it, construct one from first_index(), and
  // call Remove() with each element of removed().
  uint64_t first_index() const { return first_index_; }
  std::vector<Committed> removed() const;

 private:
  // The steps that one earlier generation committed.
  class Generation {
   public:
    explicit Generation(Committed committed);

    // These convert between the numbering before this generation was taken out (old) and after
    // (new).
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
