#include "formats/statistics/drift.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "formats/json/json_writer.h"
#include "formats/statistics/histogram.h"

namespace exampled {
namespace {

constexpr size_t kStringsShown = 16;

// Everything here comes in pairs: for the selection, and for the baseline.
template <typename T>
using Both = std::array<T, 2>;

// One bin that both histograms have.
struct SharedBin {
  // Writes the members of its JSON object that say which values it holds.
  std::function<void(JsonWriter&)> write_name;
  Both<uint64_t> counts = {};
};

struct FeatureDrift {
  std::string key;
  Both<uint64_t> present = {};
  std::vector<SharedBin> bins;
  double drift = 0;
};

SharedBin NamedBin(std::string_view name, Both<uint64_t> counts) {
  return {[name](JsonWriter& json) { json.Key("rest").String(name); }, counts};
}

void WriteEdge(int64_t edge, JsonWriter& json) { json.Int(edge); }
void WriteEdge(float edge, JsonWriter& json) { json.Float(edge); }

// Bins start at multiples of a power of two, so each lies within one bin of a wider histogram.
template <typename T>
void AddNumberBins(const Both<const NumberStatistics<T>*>& numbers, std::vector<SharedBin>& to) {
  Both<std::vector<HistogramBin<T>>> bins;
  for (const size_t side : {0, 1}) {
    Histogram<T> wider;
    for (const size_t each : {0, 1}) {
      for (const HistogramBin<T>& bin : numbers[each]->histogram)
        wider.Add(bin.low, each == side ? bin.count : 0);
      if (numbers[each]->count != 0) wider.Add(numbers[each]->max, 0);
    }
    bins[side] = wider.Bins();
  }
  for (size_t i = 0; i < bins[0].size(); ++i) {
    const auto write_edges = [low = bins[0][i].low, high = bins[0][i].high](JsonWriter& json) {
      WriteEdge(low, json.Key("low"));
      WriteEdge(high, json.Key("high"));
    };
    to.push_back({write_edges, {bins[0][i].count, bins[1][i].count}});
  }
}

// Adds a bin for each frequent string, the most frequent first, and returns how many others there
// are.
Both<uint64_t> AddStringBins(const Both<const BytesStatistics*>& bytes,
                             std::vector<SharedBin>& to) {
  std::map<Excerpt, Both<uint64_t>> counts;
  Both<uint64_t> rest = {bytes[0]->count, bytes[1]->count};
  for (const size_t side : {0, 1}) {
    for (const CommonValue<Excerpt>& common : bytes[side]->commonest.values) {
      counts[common.value][side] += common.at_least;
      rest[side] -= common.at_least;
    }
  }
  const size_t first = to.size();
  for (const auto& [value, both] : counts) {
    const auto write_value = [excerpt = value](JsonWriter& json) {
      json.Key("value").Bytes(excerpt.start).Key("size").Uint(excerpt.size);
    };
    to.push_back({write_value, both});
  }
  const auto share = [&](const SharedBin& bin, size_t side) {
    return static_cast<double>(bin.counts[side]) /
           static_cast<double>(std::max<uint64_t>(bytes[side]->count, 1));
  };
  std::ranges::stable_sort(std::span(to).subspan(first), std::greater(),
                           [&](const SharedBin& bin) { return share(bin, 0) + share(bin, 1); });
  return rest;
}

double Distance(const FeatureDrift& feature, Both<uint64_t> records) {
  Both<double> present = {};
  Both<double> values = {};
  for (const size_t side : {0, 1}) {
    for (const SharedBin& bin : feature.bins) values[side] += static_cast<double>(bin.counts[side]);
    if (values[side] != 0)
      present[side] =
          static_cast<double>(feature.present[side]) / static_cast<double>(records[side]);
  }
  const auto share = [&](const SharedBin& bin, size_t side) {
    return values[side] == 0 ? 0
                             : present[side] * static_cast<double>(bin.counts[side]) / values[side];
  };
  double sum = std::abs(present[0] - present[1]);
  for (const SharedBin& bin : feature.bins) sum += std::abs(share(bin, 0) - share(bin, 1));
  return std::round(sum / 2 * 1e6) / 1e6;
}

// A feature, or the steps of a feature list, and how many examples have it.
struct Found {
  const FeatureStatistics* statistics = nullptr;
  uint64_t present = 0;
};

FeatureDrift Compare(const std::string& key, Both<Found> found, Both<uint64_t> records) {
  const FeatureStatistics none;
  const FeatureStatistics& a = found[0].statistics == nullptr ? none : *found[0].statistics;
  const FeatureStatistics& b = found[1].statistics == nullptr ? none : *found[1].statistics;
  FeatureDrift feature{key, {found[0].present, found[1].present}};
  std::vector<SharedBin>& bins = feature.bins;
  AddNumberBins<int64_t>({&a.int64s, &b.int64s}, bins);
  AddNumberBins<float>({&a.floats, &b.floats}, bins);
  const Both<uint64_t> not_finite = {a.nans + a.infinities, b.nans + b.infinities};
  if (not_finite != Both<uint64_t>{}) bins.push_back(NamedBin("not finite", not_finite));
  const size_t shown = bins.size() + kStringsShown;
  Both<uint64_t> rest = AddStringBins({&a.bytes, &b.bytes}, bins);
  bins.push_back({.counts = rest});
  feature.drift = Distance(feature, records);
  bins.pop_back();
  for (; bins.size() > shown; bins.pop_back()) {
    for (const size_t side : {0, 1}) rest[side] += bins.back().counts[side];
  }
  if (rest != Both<uint64_t>{}) bins.push_back(NamedBin("other strings", rest));
  return feature;
}

}  // namespace

std::string DriftJson(const Statistics& selected, const Statistics& baseline) {
  std::map<std::string, Both<Found>> by_key;
  for (const size_t side : {0, 1}) {
    const Statistics& statistics = side == 0 ? selected : baseline;
    for (const FeatureListStatistics& list : statistics.feature_lists)
      by_key[list.step.key][side] = {&list.step, list.present};
    for (const FeatureStatistics& feature : statistics.features)
      by_key[feature.key][side] = {&feature, feature.present};
  }
  std::vector<FeatureDrift> features;
  features.reserve(by_key.size());
  for (const auto& [key, found] : by_key)
    features.push_back(Compare(key, found, {selected.examples, baseline.examples}));
  std::ranges::stable_sort(features, std::greater(), &FeatureDrift::drift);

  std::string text;
  JsonWriter json(text);
  json.BeginObject().Key("records").Uint(selected.examples);
  json.Key("baseline_records").Uint(baseline.examples).Key("features").BeginArray();
  for (const FeatureDrift& feature : features) {
    json.BeginObject().Key("name").String(feature.key).Key("drift").Double(feature.drift);
    json.Key("present").Uint(feature.present[0]).Key("baseline_present").Uint(feature.present[1]);
    json.Key("histogram").BeginArray();
    for (const SharedBin& bin : feature.bins) {
      bin.write_name(json.BeginObject());
      json.Key("count").Uint(bin.counts[0]).Key("baseline").Uint(bin.counts[1]).EndObject();
    }
    json.EndArray().EndObject();
  }
  json.EndArray().EndObject();
  return text;
}

}  // namespace exampled
