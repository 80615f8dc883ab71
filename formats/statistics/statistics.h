// Statistics of the features in a collection, gathered in one pass and in bounded memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/example/feature_view.h"

namespace exampled {

// A summary of sizes or of list lengths.
struct SizeRange {
  uint64_t min = 0;
  uint64_t max = 0;
  double mean = 0;
};

// One bin of a histogram.
template <typename T>
struct HistogramBin {
  // A bin of integers includes `high`. A bin of floats excludes it, unless it is the last bin.
  T low = 0;
  T high = 0;
  uint64_t count = 0;  // The count is exact.
};

// The first bytes of a bytes value. It is never cut within a UTF-8 character.
struct Excerpt {
  auto operator<=>(const Excerpt&) const = default;

  std::string start;
  size_t size = 0;  // The size of the whole value.
};

// A frequent value, and how often it occurs.
template <typename T>
struct CommonValue {
  T value = {};
  // The true count lies between these, which are equal where it is known.
  uint64_t at_least = 0;
  uint64_t at_most = 0;
};

// The most frequent values of a feature.
template <typename T>
struct Commonest {
  // The most frequent comes first. If there were too many distinct values to count them
  // all, it has only those that are certainly more frequent than every uncounted one, which may be
  // none.
  std::vector<CommonValue<T>> values;
  // The number of distinct values. It is absent if there were too many to count.
  std::optional<uint64_t> distinct;
};

// Statistics of a feature's int64 or float values. NaNs and infinities are left out of all of them.
template <typename T>
struct NumberStatistics {
  uint64_t count = 0;
  T min = 0;
  T max = 0;
  double mean = 0;
  // At most 16 bins of one width, with the outer two trimmed to the range.
  std::vector<HistogramBin<T>> histogram;
  Commonest<T> commonest;
};

// Statistics of a feature's bytes values.
struct BytesStatistics {
  uint64_t count = 0;
  SizeRange sizes;
  Commonest<Excerpt> commonest;
};

// Statistics of one feature over all the examples.
struct FeatureStatistics {
  uint64_t examples_of(FeatureKind of) const { return kinds[static_cast<size_t>(of)]; }

  std::string key;
  uint64_t present = 0;                // How many examples have this key.
  std::array<uint64_t, 4> kinds = {};  // The same count, for each FeatureKind.
  // The most frequent kind. It is kNone only if no example gives the feature a kind.
  FeatureKind kind = FeatureKind::kNone;
  // The lengths of its lists. Like TensorFlow, this treats a feature with no kind as missing.
  SizeRange lengths;

  BytesStatistics bytes;
  NumberStatistics<int64_t> int64s;
  NumberStatistics<float> floats;
  uint64_t nans = 0;
  uint64_t infinities = 0;
};

// Statistics of one of the SequenceExamples' feature lists.
struct FeatureListStatistics {
  uint64_t present = 0;  // How many examples have this key.
  SizeRange steps;
  // This treats each step as an example.
  FeatureStatistics step;
};

// Statistics of a set of examples.
struct Statistics {
  uint64_t examples = 0;
  SizeRange example_sizes;
  // How many examples also have a SequenceExample's feature lists.
  uint64_t with_feature_lists = 0;
  // How many examples have a key that the collector had no room for, and that `features` lacks.
  uint64_t with_omitted_features = 0;
  // Both are sorted by key.
  std::vector<FeatureStatistics> features;
  std::vector<FeatureListStatistics> feature_lists;
};

// Gathers Statistics from a series of examples. It holds at most about 16 MB, whatever it is given.
class StatisticsCollector {
 public:
  // It describes the first keys that it meets, up to this number and this total size.
  static constexpr size_t kMaxFeatures = 4096;
  static constexpr size_t kMaxKeyBytes = 1 << 20;
  // Only this many features get their most frequent values counted. A key counts once for each of
  // its kinds.
  static constexpr size_t kMaxCountedFeatures = 384;
  static constexpr size_t kLongestExcerpt = 48;

  // A `divisor` divides the three limits above, and with them the memory.
  explicit StatisticsCollector(size_t divisor = 1);
  StatisticsCollector(StatisticsCollector&&) noexcept;
  StatisticsCollector& operator=(StatisticsCollector&&) noexcept;
  ~StatisticsCollector();

  // The example must be valid.
  void Add(std::string_view example);

  // Returns the statistics of the examples that have been added so far, with up to this many of
  // each feature's most frequent values.
  Statistics Result(size_t commonest = 10) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace exampled
