#include "formats/statistics/statistics.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <deque>
#include <type_traits>
#include <variant>

#include <absl/container/flat_hash_map.h>
#include <absl/numeric/int128.h>

#include "base/bytes.h"
#include "formats/example/example.h"
#include "formats/statistics/histogram.h"
#include "formats/statistics/value_counter.h"

namespace exampled {
namespace {

// Accumulates a SizeRange.
class SizeTally {
 public:
  void Add(uint64_t size) {
    min_ = count_++ == 0 ? size : std::min(min_, size);
    max_ = std::max(max_, size);
    sum_ += size;
  }

  uint64_t count() const { return count_; }
  SizeRange Result() const {
    return {min_, max_, count_ == 0 ? 0 : static_cast<double>(sum_) / count_};
  }

 private:
  uint64_t count_ = 0;
  uint64_t min_ = 0;
  uint64_t max_ = 0;
  uint64_t sum_ = 0;
};

double Mean(double sum, uint64_t count) { return sum / static_cast<double>(count); }
double Mean(absl::int128 sum, uint64_t count) {
  constexpr int64_t kExactInDouble = int64_t{1} << 53;
  if (-kExactInDouble <= sum && sum <= kExactInDouble)
    return Mean(static_cast<double>(static_cast<int64_t>(sum)), count);
  return static_cast<double>(static_cast<int64_t>(sum / count)) +
         Mean(static_cast<double>(static_cast<int64_t>(sum % count)), count);
}

// A value is known by this hash alone. The libraries' hashes have only 32 bits on some processors.
uint64_t HashBytes(std::string_view bytes) {
  uint64_t hash = Mix64(bytes.size() + 1);
  for (; bytes.size() >= 8; bytes.remove_prefix(8))
    hash = Mix64(hash ^ Load<uint64_t>(bytes.data()));
  uint64_t rest = 0;
  bytes.copy(reinterpret_cast<char*>(&rest), bytes.size());
  return Mix64(hash ^ rest);
}

// Accumulates NumberStatistics.
template <typename T>
struct NumberTally {
  void Add(T value, uint64_t identity) {
    histogram.Add(value);
    sum += value;
    if (counter) counter->Add(identity, [&] { return value; });
  }

  NumberStatistics<T> Result(size_t commonest) const {
    if (histogram.count() == 0) return {};
    return {.count = histogram.count(),
            .min = histogram.min(),
            .max = histogram.max(),
            .mean = Mean(sum, histogram.count()),
            .histogram = histogram.Bins(),
            .commonest = counter ? counter->Result(commonest) : Commonest<T>()};
  }

  Histogram<T> histogram;
  // A long double would give another result on each architecture.
  std::conditional_t<std::is_integral_v<T>, absl::int128, double> sum = 0;
  std::optional<ValueCounter<T>> counter;
};

Excerpt ExcerptOf(std::string_view value) {
  size_t size = std::min(value.size(), StatisticsCollector::kLongestExcerpt);
  // A UTF-8 character has at most three bytes after its first.
  for (int i = 0; i < 3 && size < value.size() && (value[size] & 0xc0) == 0x80; ++i) --size;
  return {std::string(value.substr(0, size)), value.size()};
}

// Accumulates FeatureStatistics.
class FeatureTally {
 public:
  explicit FeatureTally(std::string_view key) : key_(key) {}

  std::string_view key() const { return key_; }

  // Each new kind gets a ValueCounter while any `spare_counters` are left, and uses one of them up.
  void Add(const FeatureView& feature, size_t& spare_counters) {
    const FeatureKind kind = feature.kind();
    const bool first_of_kind = kinds_[static_cast<size_t>(kind)]++ == 0;
    if (kind == FeatureKind::kNone) return;
    if (first_of_kind && spare_counters > 0) {
      --spare_counters;
      if (kind == FeatureKind::kBytes) bytes_counter_.emplace();
      if (kind == FeatureKind::kFloat) floats_.counter.emplace();
      if (kind == FeatureKind::kInt64) int64s_.counter.emplace();
    }
    lengths_.Add(feature.size());
    feature.ForEachBytes([&](std::string_view value) { AddBytes(value); });
    feature.ForEachFloat([&](float value) { AddFloat(value); });
    feature.ForEachInt64([&](int64_t value) { int64s_.Add(value, value); });
  }

  FeatureStatistics Result(size_t commonest) const {
    const auto commonest_kind = std::max_element(kinds_.begin() + 1, kinds_.end());
    return {.key = key_,
            .present = kinds_[0] + lengths_.count(),
            .kinds = kinds_,
            .kind = *commonest_kind == 0
                        ? FeatureKind::kNone
                        : static_cast<FeatureKind>(commonest_kind - kinds_.begin()),
            .lengths = lengths_.Result(),
            .bytes = {.count = bytes_sizes_.count(),
                      .sizes = bytes_sizes_.Result(),
                      .commonest = bytes_counter_ ? bytes_counter_->Result(commonest)
                                                  : Commonest<Excerpt>()},
            .int64s = int64s_.Result(commonest),
            .floats = floats_.Result(commonest),
            .nans = nans_,
            .infinities = infinities_};
  }

 private:
  void AddBytes(std::string_view value) {
    bytes_sizes_.Add(value.size());
    if (!bytes_counter_) return;
    bytes_counter_->Add(HashBytes(value), [&] { return ExcerptOf(value); });
  }

  void AddFloat(float value) {
    if (!std::isfinite(value)) {
      ++(std::isnan(value) ? nans_ : infinities_);
      return;
    }
    if (value == 0) value = 0;  // This turns -0.0 into 0.0.
    floats_.Add(value, std::bit_cast<uint32_t>(value));
  }

  std::string key_;
  std::array<uint64_t, 4> kinds_ = {};
  SizeTally lengths_;
  SizeTally bytes_sizes_;
  std::optional<ValueCounter<Excerpt>> bytes_counter_;
  NumberTally<int64_t> int64s_;
  NumberTally<float> floats_;
  uint64_t nans_ = 0;
  uint64_t infinities_ = 0;
};

}  // namespace

struct StatisticsCollector::State {
  struct Feature {
    FeatureTally tally;
    // A feature is counted only at the example's end, since a later one with its key replaces it.
    std::variant<std::monostate, FeatureView, FeatureListView> pending;
    // This is set for a feature list, whose `tally` counts its steps.
    std::optional<SizeTally> steps;
  };

  // Returns null if the key is new and there is no room for it.
  Feature* FindOrAdd(std::string_view key, bool list) {
    if (const auto found = by_key[list].find(key); found != by_key[list].end())
      return found->second;
    if (features.size() == kMaxFeatures / divisor ||
        key_bytes + key.size() > kMaxKeyBytes / divisor)
      return nullptr;
    key_bytes += key.size();
    Feature& feature = features.emplace_back(Feature{.tally = FeatureTally(key)});
    if (list) feature.steps.emplace();
    return by_key[list][feature.tally.key()] = &feature;
  }

  void Count(Feature& feature) {
    if (const auto* const view = std::get_if<FeatureView>(&feature.pending)) {
      feature.tally.Add(*view, spare_counters);
    } else {
      uint64_t steps = 0;
      std::get<FeatureListView>(feature.pending).ForEachStep([&](const FeatureView& step) {
        feature.tally.Add(step, spare_counters);
        ++steps;
      });
      feature.steps->Add(steps);
    }
    feature.pending = {};
  }

  std::deque<Feature> features;  // A deque keeps the pointers below valid.
  // The first is for plain features, and the second for feature lists.
  absl::flat_hash_map<std::string_view, Feature*> by_key[2];
  std::vector<Feature*> pending;
  size_t divisor = 1;
  size_t key_bytes = 0;
  size_t spare_counters = 0;
  SizeTally example_sizes;
  uint64_t with_feature_lists = 0;
  uint64_t with_omitted_features = 0;
};

StatisticsCollector::StatisticsCollector(size_t divisor) : state_(std::make_unique<State>()) {
  state_->divisor = divisor;
  state_->spare_counters = kMaxCountedFeatures / divisor;
}
StatisticsCollector::StatisticsCollector(StatisticsCollector&&) noexcept = default;
StatisticsCollector& StatisticsCollector::operator=(StatisticsCollector&&) noexcept = default;
StatisticsCollector::~StatisticsCollector() = default;

void StatisticsCollector::Add(std::string_view example) {
  bool omitted = false;
  const auto note = [&]<typename View>(std::string_view key, const View& view) {
    State::Feature* const feature = state_->FindOrAdd(key, std::is_same_v<View, FeatureListView>);
    if (feature == nullptr) {
      omitted = true;
      return;
    }
    if (feature->pending.index() == 0) state_->pending.push_back(feature);
    feature->pending = view;
  };
  ForEachFeature(example, note);
  if (HasFeatureLists(example)) {
    ForEachFeatureList(example, note);
    ++state_->with_feature_lists;
  }
  for (State::Feature* const feature : state_->pending) state_->Count(*feature);
  state_->pending.clear();
  state_->example_sizes.Add(example.size());
  state_->with_omitted_features += omitted;
}

Statistics StatisticsCollector::Result(size_t commonest) const {
  Statistics result{.examples = state_->example_sizes.count(),
                    .example_sizes = state_->example_sizes.Result(),
                    .with_feature_lists = state_->with_feature_lists,
                    .with_omitted_features = state_->with_omitted_features};
  result.features.reserve(state_->by_key[0].size());
  for (const State::Feature& feature : state_->features) {
    if (feature.steps) {
      result.feature_lists.push_back(
          {feature.steps->count(), feature.steps->Result(), feature.tally.Result(commonest)});
    } else {
      result.features.push_back(feature.tally.Result(commonest));
    }
  }
  std::ranges::sort(result.features, {}, &FeatureStatistics::key);
  std::ranges::sort(result.feature_lists, {},
                    [](const auto& list) -> const std::string& { return list.step.key; });
  return result;
}

}  // namespace exampled
