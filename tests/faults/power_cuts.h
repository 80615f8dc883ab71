#pragma once

#include <random>
#include <string>
#include <vector>

#include "tests/faults/disk.h"

namespace exampled::storage {

// Opens what power cuts would leave of the workload's store, and notes each broken promise.
struct PowerCuts {
  // Once `done` steps are acknowledged, while the next is under way or not.
  void Cut(const Disk& disk, size_t done, bool under_way);

  std::mt19937 random{1};
  size_t cuts = 0;
  std::vector<std::string> findings;
};

}  // namespace exampled::storage
