#pragma once

#include <algorithm>
#include <cstdint>

namespace exampled::storage {

// The amount of work that one transaction of a long removal may do. A removal takes room in the
// write-ahead log before it frees any, so on a full disk the amount is halved until it fits.
class WorkLimit {
 public:
  // Scales down `full`, an amount of work that suits a disk with room. The result is at least 1.
  int64_t Of(int64_t full) const { return std::max<int64_t>(1, full >> halvings_); }

  // Returns false if the size is already at its minimum.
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
