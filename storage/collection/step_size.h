#pragma once

#include <algorithm>
#include <cstdint>

namespace exampled::storage {

// How much one transaction of a long removal may do. Removing takes room in the write-ahead log
// before it frees any, so on a full disk the steps are halved until they fit.
class StepSize {
 public:
  // Scales down an amount of work that suits a disk with room, but never to nothing.
  int64_t Of(int64_t full) const { return std::max<int64_t>(1, full >> halvings_); }

  // Returns false if the steps are as small as they get.
  bool Halve() {
    if (halvings_ == kMaxHalvings) return false;
    ++halvings_;
    return true;
  }

 private:
  static constexpr int kMaxHalvings = 12;

  int halvings_ = 0;
};

}  // namespace exampled::storage
