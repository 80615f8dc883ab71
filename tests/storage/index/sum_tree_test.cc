#include "storage/index/sum_tree.h"

#include <random>

#include "tests/support/test.h"

namespace exampled::storage {
namespace {

size_t Find(const SumTree& tree, double point) {
  SumTree::Search search{.point = point};
  for (int level = 0; level < SumTree::kLevels; ++level) tree.Descend(level, search);
  return search.node;
}

TEST_CASE("A sum tree gives each weight its own stretch of the total") {
  const size_t size = GENERATE(1, 15, 16, 17, 256, 257, 4095, 4096);
  std::mt19937 random(size);
  std::vector<float> weights(size);
  for (float& weight : weights) weight = static_cast<float>(random() % 3);
  SumTree tree(weights);
  for (size_t n = 0; n < size; ++n) {
    const size_t index = random() % size;
    tree.Set(index, weights[index] = static_cast<float>(random() % 4));
  }
  std::vector<size_t> expected;
  for (size_t i = 0; i < size; ++i)
    expected.insert(expected.end(), static_cast<size_t>(weights[i]), i);
  REQUIRE(tree.total() == static_cast<double>(expected.size()));
  std::vector<size_t> found(expected.size());
  for (size_t point = 0; point < found.size(); ++point)
    found[point] = Find(tree, static_cast<double>(point));
  CHECK(found == expected);
}

TEST_CASE("A point that rounding has put past the end finds the last weight that is not 0") {
  std::vector<float> weights(1000);
  weights[3] = weights[300] = 1;
  CHECK(Find(SumTree(weights), 2) == 300);
}

}  // namespace
}  // namespace exampled::storage
