#pragma once

#include <array>
#include <cstddef>
#include <vector>

namespace exampled::storage {

// Up to 4,096 weights, with the sums that find one of them by a point of their total. Each node has
// 16 children, which lie side by side in memory, so a search waits for memory only three times.
class SumTree {
 public:
  static constexpr size_t kFanOut = 16;
  static constexpr int kLevels = 3;
  static constexpr size_t kMaxWeights = kFanOut * kFanOut * kFanOut;

  SumTree() = default;
  explicit SumTree(std::vector<float> weights);

  double total() const { return total_; }
  float weight(size_t index) const { return weights_[index]; }
  void Set(size_t index, float weight);

  // A search for the weight that covers a point. Many searches go down level by level together, so
  // that their waits for memory overlap.
  struct Search {
    // The point, relative to the node. It starts below total(), which must not be 0.
    double point = 0;
    // The node's index in its level. After the last level, it is that of a weight that is not 0.
    size_t node = 0;
  };
  // Moves the search to a child of its node. The root is on level 0.
  void Descend(int level, Search& search) const;

  // Has the processor start fetching what Set will need for this index.
  void Prefetch(size_t index) const;

 private:
  std::vector<float> weights_;
  // Each of these has the sums of the groups of 16 in the one before.
  std::vector<double> lower_sums_;
  std::array<double, kFanOut> upper_sums_{};
  double total_ = 0;
};

}  // namespace exampled::storage
