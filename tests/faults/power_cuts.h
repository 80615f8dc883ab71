#pragma once

#include <random>
#include <string>
#include <vector>

#include "tests/faults/disk.h"

namespace exampled::storage {

// A checker that opens what power cuts would leave of the workload's store, and notes each broken
// promise in `findings`.
struct PowerCuts {
  // Simulates a power cut after `done` steps of the workload have been acknowledged. `under_way`
  // says whether the next step has begun.
  void Cut(const Disk& disk, size_t done, bool under_way);

  std::mt19937 random{1};
  size_t cuts = 0;
  std::vector<std::string> findings;
};

}  // namespace exampled::storage
