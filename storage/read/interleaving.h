#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace exampled::storage {

// A pseudo-random schedule that gives turns to several sources in proportion to their weights.
// Stored tokens depend on it, so it never changes.
//
// It is a binary tree. Each node divides its turns into stretches that have one turn each for the
// lighter child, at a random place. So every source stays within a few turns of its share, and has
// exactly that share after each whole round, yet no shard can fall into step with a source.
class Interleaving {
 public:
  // There must be a weight, and none may be 0. A round has as many turns as their sum, once they
  // are in lowest terms.
  Interleaving(std::span<const uint64_t> weights, uint64_t key);

  // A source, and how many turns it has had before.
  struct Turn {
    size_t source = 0;
    uint64_t number = 0;
  };
  Turn At(uint64_t index) const;

 private:
  // The sum of the weights before each source, and then that of all.
  std::vector<uint64_t> before_;
  uint64_t key_;
};

}  // namespace exampled::storage
