// A one-pass histogram of values whose range is not known in advance.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <vector>

#include "formats/statistics/statistics.h"

namespace exampled {

// A histogram of int64_t values or finite floats, with at most 16 bins.
//
// The bins' width is a power of two, and each starts at a multiple of it. When the values outgrow
// the bins, the width doubles and neighbours merge, so counts are exact in any order of arrival.
template <typename T>
class Histogram {
 public:
  void Add(T value) {
    if (count_ == 0 || value < min_ || value > max_) [[unlikely]]
      ExtendRange(value);
    ++count_;
    ++counts_[Slot(Bin(value))];
  }

  // Adds a value many times, or not at all. Either way the bins come to cover it.
  void Add(T value, uint64_t times) {
    Add(value);
    counts_[Slot(Bin(value))] += times - 1;
  }

  // Returns the number of calls of Add.
  uint64_t count() const { return count_; }
  T min() const { return min_; }
  T max() const { return max_; }

  std::vector<HistogramBin<T>> Bins() const {
    std::vector<HistogramBin<T>> bins;
    for (uint64_t i = 0; count_ > 0 && i <= Span(min_, max_); ++i) {
      const int64_t bin = Bin(min_) + static_cast<int64_t>(i);
      bins.push_back({.low = i == 0 ? min_ : Start(bin),
                      .high = bin == Bin(max_) ? max_ : Start(bin + 1) - (kIntegers ? 1 : 0),
                      .count = counts_[Slot(bin)]});
    }
    return bins;
  }

 private:
  static constexpr bool kIntegers = std::is_integral_v<T>;
  static constexpr uint64_t kBins = 16;

  // Bin 0 starts at the value zero. The counts are kept in a ring buffer, indexed by bin number.
  static size_t Slot(int64_t bin) { return static_cast<uint64_t>(bin) % kBins; }

  int64_t Bin(T value) const {
    if constexpr (kIntegers) {
      return value >> doublings_;
    } else {
      return static_cast<int64_t>(std::floor(value * scale_));
    }
  }

  T Start(int64_t bin) const {
    if constexpr (kIntegers) {
      return bin << doublings_;
    } else {
      return static_cast<T>(bin / scale_);
    }
  }

  uint64_t Span(T low, T high) const {
    return static_cast<uint64_t>(Bin(high)) - static_cast<uint64_t>(Bin(low));
  }

  bool Fits(T low, T high) const {
    if constexpr (!kIntegers) {
      // Bins finer than the floats themselves would have edges that no float can name.
      if (std::max(-low, high) * scale_ >= 1 << std::numeric_limits<T>::digits) return false;
    }
    return Span(low, high) < kBins;
  }

  void ExtendRange(T value) {
    const T low = count_ == 0 ? value : std::min(min_, value);
    const T high = count_ == 0 ? value : std::max(max_, value);
    while (!Fits(low, high)) DoubleWidth();
    min_ = low;
    max_ = high;
  }

  void DoubleWidth() {
    std::array<uint64_t, kBins> merged = {};
    for (uint64_t i = 0; i <= Span(min_, max_); ++i) {
      const int64_t bin = Bin(min_) + static_cast<int64_t>(i);
      merged[Slot(bin >> 1)] += counts_[Slot(bin)];
    }
    counts_ = merged;
    ++doublings_;
    scale_ /= 2;
  }

  std::array<uint64_t, kBins> counts_ = {};
  uint64_t count_ = 0;
  T min_ = 0;
  T max_ = 0;
  // The width is 2^doublings_ for integers, and 1 / scale_ for floats.
  int doublings_ = 0;
  double scale_ = 1.0 / std::numeric_limits<float>::denorm_min();
};

}  // namespace exampled
