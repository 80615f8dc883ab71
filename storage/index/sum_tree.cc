#include "storage/index/sum_tree.h"

#include <algorithm>
#include <numeric>
#include <span>

namespace exampled::storage {
namespace {

constexpr size_t kFanOut = SumTree::kFanOut;

// Returns those elements of a level that are the children of a node in the level above.
auto ChildrenOf(const auto& level, size_t node) {
  const auto rest = std::span(level.data(), level.size()).subspan(node * kFanOut);
  return rest.first(std::min(rest.size(), kFanOut));
}

// A sum is always made afresh, since adding differences would let rounding errors pile up.
double SumOfChildren(const auto& level, size_t node) {
  const auto children = ChildrenOf(level, node);
  return std::accumulate(children.begin(), children.end(), 0.0);
}

// GCC drops the calls of a function that only prefetches, unless it is inlined first.
[[gnu::always_inline]] inline void PrefetchChildren(const auto& level, size_t node) {
  const auto children = ChildrenOf(level, node);
  for (const size_t i : {size_t{0}, children.size() / 2, children.size() - 1})
    __builtin_prefetch(&children[i]);
}

void PickChild(const auto& level, SumTree::Search& search) {
  const auto children = ChildrenOf(level, search.node);
  // This loop has no branch that depends on the random point.
  std::array<double, kFanOut + 1> before;
  before[0] = 0;
  size_t child = 0;
  for (size_t i = 0; i < children.size(); ++i) {
    before[i + 1] = before[i] + children[i];
    child += before[i + 1] <= search.point ? 1 : 0;
  }
  // Rounding may have put the point past the end. It then belongs to the last child of any weight.
  while (child == children.size() || children[child] == 0) --child;
  search = {search.point - before[child], search.node * kFanOut + child};
}

}  // namespace

SumTree::SumTree(std::vector<float> weights)
    : weights_(std::move(weights)), lower_sums_((weights_.size() + kFanOut - 1) / kFanOut) {
  for (size_t node = 0; node < lower_sums_.size(); ++node)
    lower_sums_[node] = SumOfChildren(weights_, node);
  for (size_t node = 0; node * kFanOut < lower_sums_.size(); ++node)
    upper_sums_[node] = SumOfChildren(lower_sums_, node);
  total_ = SumOfChildren(upper_sums_, 0);
}

void SumTree::Set(size_t index, float weight) {
  const size_t lower = index / kFanOut;
  const size_t upper = lower / kFanOut;
  weights_[index] = weight;
  lower_sums_[lower] = SumOfChildren(weights_, lower);
  upper_sums_[upper] = SumOfChildren(lower_sums_, upper);
  total_ = SumOfChildren(upper_sums_, 0);
}

void SumTree::Descend(int level, Search& search) const {
  if (level == 0) {
    PickChild(upper_sums_, search);
    PrefetchChildren(lower_sums_, search.node);
  } else if (level == 1) {
    PickChild(lower_sums_, search);
    PrefetchChildren(weights_, search.node);
  } else {
    PickChild(weights_, search);
  }
}

void SumTree::Prefetch(size_t index) const {
  PrefetchChildren(weights_, index / kFanOut);
  PrefetchChildren(lower_sums_, index / kFanOut / kFanOut);
}

}  // namespace exampled::storage
