// What a collection's examples hold, gathered in one pass and in bounded memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/feature_view.h"

namespace exampled {

struct SizeRange {
  uint64_t min = 0;
  uint64_t max = 0;
  double mean = 0;
};

template <typename T>
struct HistogramBin {
  // Integers from `low` to `high`. Floats stop short of `high`, except in the last bin.
  T low = 0;
  T high = 0;
  uint64_t count = 0;  // Exact.
};

// A bytes value, perhaps cut short, though never within a UTF-8 character.
struct Excerpt {
  auto operator<=>(const Excerpt&) const = default;

  std::string start;
  size_t size = 0;  // Of the whole value.
};

template <typename T>
struct CommonValue {
  T value = {};
  // The true count lies between these, which are equal where it is known.
  uint64_t at_least = 0;
  uint64_t at_most = 0;
};

template <typename T>
struct Commonest {
  // Up to ten, commonest first. Where there were too many distinct values to count them all, only
  // those that are certainly commoner than every uncounted one, which may be none.
  std::vector<CommonValue<T>> values;
  // Absent where there were too many.
  std::optional<uint64_t> distinct;
};

template <typename T>
struct NumberStatistics {
  uint64_t count = 0;  // Of finite values; everything here is about those alone.
  T min = 0;
  T max = 0;
  double mean = 0;
  // At most 16 bins of one width, with the outer two trimmed to the range.
  std::vector<HistogramBin<T>> histogram;
  Commonest<T> commonest;
};

struct BytesStatistics {
  uint64_t count = 0;
  SizeRange sizes;
  Commonest<Excerpt> commonest;
};

struct FeatureStatistics {
  uint64_t examples_of(FeatureKind of) const { return kinds[static_cast<size_t>(of)]; }

  std::string key;
  uint64_t present = 0;                   // Examples with this key,
  std::array<uint64_t, 4> kinds = {};     // and the same by FeatureKind.
  FeatureKind kind = FeatureKind::kNone;  // The commonest; kNone only if there is no other.
  // Of its lists. A feature with no kind has none: TensorFlow parses it as missing.
  SizeRange lengths;

  BytesStatistics bytes;
  NumberStatistics<int64_t> int64s;
  NumberStatistics<float> floats;
  uint64_t nans = 0;
  uint64_t infinities = 0;
};

struct Statistics {
  uint64_t examples = 0;
  SizeRange example_sizes;
  // Examples that also have a SequenceExample's feature lists, which are not described.
  uint64_t with_feature_lists = 0;
  // Examples with a key that came after the collector was full. Unless 0, `features` lacks some.
  uint64_t with_omitted_features = 0;
  std::vector<FeatureStatistics> features;  // Sorted by key.
};

// Holds at most about 16 MB, whatever it is given.
class StatisticsCollector {
 public:
  // It describes the first keys that it meets, up to this number and this total size.
  static constexpr size_t kMaxFeatures = 4096;
  static constexpr size_t kMaxKeyBytes = 1 << 20;
  // Of those, the first so many get commonest values. A key counts once for each of its kinds.
  static constexpr size_t kMaxCountedFeatures = 384;
  static constexpr size_t kLongestExcerpt = 48;

  StatisticsCollector();
  StatisticsCollector(StatisticsCollector&&) noexcept;
  StatisticsCollector& operator=(StatisticsCollector&&) noexcept;
  ~StatisticsCollector();

  // The example must be valid.
  void Add(std::string_view example);

  // Of the examples so far.
  Statistics Result() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace exampled
