#include "formats/statistics/statistics.h"

#include <cmath>
#include <limits>
#include <map>
#include <random>

#include <exampled/example_builder.h>
#include <exampled/limits.h>

#include "formats/example/example.h"
#include "formats/json/json.h"
#include "formats/tfrecord/tfrecord.h"
#include "tests/support/files.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

Statistics Describe(const std::vector<ExampleBuilder>& examples) {
  StatisticsCollector collector;
  for (const ExampleBuilder& example : examples) collector.Add(example.Build());
  return collector.Result();
}

FeatureStatistics DescribeOnly(const std::vector<ExampleBuilder>& examples) {
  const Statistics statistics = Describe(examples);
  REQUIRE(statistics.features.size() == 1);
  return statistics.features[0];
}

}  // namespace

TEST_CASE("Statistics count each feature's presence and kinds and list lengths") {
  const Statistics statistics = Describe(
      {ExampleBuilder().Int64s("x", {1, 2, 6}).Bytes("a", "hi"), ExampleBuilder().Int64s("x", {}),
       ExampleBuilder().Floats("x", {1, 2, 3}), ExampleBuilder()});
  CHECK(statistics.examples == 4);
  CHECK(statistics.example_sizes.min == 2);
  REQUIRE(statistics.features.size() == 2);
  CHECK(statistics.features[0].key == "a");
  const FeatureStatistics& x = statistics.features[1];
  CHECK(x.present == 3);
  CHECK(x.kind == FeatureKind::kInt64);
  CHECK(x.examples_of(FeatureKind::kFloat) == 1);
  CHECK(std::tie(x.lengths.min, x.lengths.max, x.lengths.mean) == std::tuple(0u, 3u, 2));
  CHECK(std::tie(x.int64s.min, x.int64s.max, x.int64s.mean) == std::tuple(1, 6, 3));
  CHECK(x.int64s.histogram.size() == 6);
}

TEST_CASE("Statistics count only the last feature of a repeated key") {
  const FeatureStatistics x = DescribeOnly({ExampleBuilder().Bytes("x", "a").Int64("x", 2)});
  CHECK(x.present == 1);
  CHECK(x.bytes.count == 0);
  CHECK(x.int64s.count == 1);
}

TEST_CASE("The range of integers is exact and their mean does not overflow") {
  constexpr int64_t kMax = std::numeric_limits<int64_t>::max();
  const FeatureStatistics x = DescribeOnly({ExampleBuilder().Int64s("x", {kMax, kMax - 1})});
  CHECK(x.int64s.min == kMax - 1);
  CHECK(x.int64s.max == kMax);
  CHECK(x.int64s.mean == Approx(kMax));
}

TEST_CASE("NaN and infinities are counted apart from the range and mean") {
  const FeatureStatistics x =
      DescribeOnly({ExampleBuilder().Floats("x", {NAN, 0.f, -0.f, 1.5f, INFINITY, -INFINITY})});
  CHECK(x.nans == 1);
  CHECK(x.infinities == 2);
  CHECK(std::tie(x.floats.min, x.floats.max, x.floats.mean) == std::tuple(0, 1.5, 0.5));
  CHECK(x.floats.commonest.distinct == 2);
}

TEST_CASE("Long values are told apart in full and shown up to a whole character") {
  const std::string start(StatisticsCollector::kLongestExcerpt - 1, 'a');
  const Commonest<Excerpt> commonest =
      DescribeOnly(
          {ExampleBuilder().BytesList("x", {start + "é1", start + "é2", start + "é2", ""})})
          .bytes.commonest;
  CHECK(commonest.distinct == 3);
  REQUIRE(commonest.values.size() == 3);
  CHECK(commonest.values[0].value == Excerpt{start, start.size() + 3});
  CHECK(commonest.values[0].at_least == 2);
  CHECK(commonest.values[0].at_most == 2);
  CHECK(commonest.values[1].value == Excerpt());
}

TEST_CASE("Common values are found among many rare ones with counts that bracket the truth") {
  std::mt19937_64 random(1);
  std::map<int64_t, uint64_t> truth;
  StatisticsCollector collector;
  for (int i = 0; i < 20'000; ++i) {
    const int64_t value = i > 5000 && random() % 4 == 0 ? random() % 3 : random() >> 1;
    ++truth[value];
    collector.Add(ExampleBuilder().Int64("skewed", value).Int64("unique", i).Build());
  }
  const Statistics statistics = collector.Result();
  const Commonest<int64_t>& skewed = statistics.features[0].int64s.commonest;
  CHECK_FALSE(skewed.distinct.has_value());
  CHECK(skewed.values.size() == 3);
  for (const CommonValue<int64_t>& common : skewed.values) {
    CHECK(common.at_least <= truth[common.value]);
    CHECK(common.at_most >= truth[common.value]);
    CHECK(common.at_most - common.at_least <= 20'000 / 129);
  }
  CHECK(statistics.features[1].int64s.commonest.values.empty());
}

TEST_CASE("Keys past the collector's limits are reported and the others stay exact") {
  const auto [padding, room] =
      GENERATE(table<size_t, size_t>({{0, StatisticsCollector::kMaxFeatures},
                                      {50'000, StatisticsCollector::kMaxKeyBytes / 50'005}}));
  StatisticsCollector collector;
  for (size_t i = 0; i < 2 * (room + 3); ++i) {
    const std::string key = std::to_string(10'000 + i % (room + 3)) + std::string(padding, 'k');
    collector.Add(ExampleBuilder().Int64(key, 1).Build());
  }
  const Statistics statistics = collector.Result();
  CHECK(statistics.with_omitted_features == 6);
  REQUIRE(statistics.features.size() == room);
  CHECK(statistics.features.back().present == 2);
  CHECK(statistics.features.front().int64s.commonest.distinct == 1);
  CHECK(statistics.features.back().int64s.commonest.distinct.has_value() ==
        (room <= StatisticsCollector::kMaxCountedFeatures));
}

TEST_CASE("Statistics of real files agree with TensorFlow's") {
  SKIP_UNLESS(!SharedPath("corpus").empty(), "no corpus");
  const JsonValue files = VALUE(ParseJson(ReadFile(SharedPath("corpus/expected.json"))));
  const auto count = [](const JsonValue& value) -> uint64_t { return value.AsInt().value_or(0); };
  for (const JsonValue& file : files.items()) {
    if (!file.key().starts_with("tfrecord/")) continue;
    INFO(file.key());
    TfRecordReader reader = VALUE(TfRecordReader::Open(
        VALUE(Input::Open(SharedPath("corpus/" + file.key()))), kMaxExampleBytes));
    StatisticsCollector collector;
    while (reader.Next()) {
      const TfRecord& record = reader.record();
      if (record.problem.ok() && ValidateExample(record.data).ok()) collector.Add(record.data);
    }
    const Statistics statistics = collector.Result();
    CHECK(statistics.examples ==
          count(file["records"]) - count(file["over_limit"]) - count(file["not_examples"]));
    CHECK(statistics.with_feature_lists == count(file["sequence_examples"]));
    CHECK(statistics.features.size() == file["features"].size());
    for (const FeatureStatistics& feature : statistics.features) {
      INFO(feature.key);
      const JsonValue& expected = file["features"][feature.key];
      const uint64_t kindless = feature.examples_of(FeatureKind::kNone);
      CHECK(KindName(feature.kind) == expected["kind"].text());
      CHECK(feature.present == count(expected["present"]));
      if (expected["kinds"].is_object()) CHECK(kindless == count(expected["kinds"]["none"]));
      // There, a feature with no kind has a length of 0.
      CHECK((kindless > 0 ? 0 : feature.lengths.min) == count(expected["min_len"]));
      CHECK(feature.lengths.max == count(expected["max_len"]));
    }
  }
}

}  // namespace exampled
