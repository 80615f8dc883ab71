#pragma once

#include <cstdint>

namespace exampled::storage {

// The numbers from `begin` up to, but not including, `end`.
struct Range {
  uint64_t begin = 0;
  uint64_t end = 0;

  uint64_t size() const { return end - begin; }
  bool Contains(uint64_t value) const { return value >= begin && value < end; }
  bool operator==(const Range&) const = default;
};

}  // namespace exampled::storage
