// A count of the most frequent values of a stream, in constant memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <tuple>

#include <absl/container/flat_hash_map.h>

#include "formats/statistics/statistics.h"

namespace exampled {

// The Misra-Gries heavy-hitters algorithm. Counts are exact for up to kCapacity distinct values.
// Beyond that, of N values it keeps each that occurs more than N / (kCapacity + 1) times, and
// undercounts it by no more than that.
template <typename T>
class ValueCounter {
 public:
  static constexpr size_t kCapacity = 128;

  // Counts a value. `identity` is the same for equal values, like a hash. `make_value` is called
  // only if the value has to be stored.
  template <typename Make>
  void Add(uint64_t identity, Make&& make_value) {
    if (const auto found = counted_.find(identity); found != counted_.end()) {
      ++found->second.at_least;
      ++found->second.at_most;
    } else if (counted_.size() < kCapacity) {
      counted_.emplace(identity, CommonValue<T>{make_value(), 1, uncounted_at_most_ + 1});
    } else {
      ++uncounted_at_most_;
      absl::erase_if(counted_,
                     [&](auto& entry) { return entry.second.at_most <= uncounted_at_most_; });
    }
  }

  Commonest<T> Result(size_t reported) const {
    Commonest<T> result;
    if (uncounted_at_most_ == 0) result.distinct = counted_.size();
    for (const auto& [identity, common] : counted_) {
      if (common.at_least > uncounted_at_most_) result.values.push_back(common);
    }
    std::sort(result.values.begin(), result.values.end(), [](const auto& a, const auto& b) {
      return std::tie(b.at_least, a.value) < std::tie(a.at_least, b.value);
    });
    result.values.resize(std::min(result.values.size(), reported));
    result.values.shrink_to_fit();
    return result;
  }

 private:
  absl::flat_hash_map<uint64_t, CommonValue<T>> counted_;
  // No value outside `counted_` has occurred more often than this.
  uint64_t uncounted_at_most_ = 0;
};

}  // namespace exampled
