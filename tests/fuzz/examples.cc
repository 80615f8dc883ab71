// A serialized example, through all that reads one in place. Protobuf's parser is the judge.
#include <algorithm>

#include "base/crc32c.h"
#include "formats/example/example.h"
#include "formats/filter/bucket.h"
#include "formats/json/json.h"
#include "formats/statistics/statistics_json.h"
#include "formats/tensor/schema_check.h"
#include "tests/fuzz/example_checks.h"
#include "tests/fuzz/target.h"

namespace exampled::fuzz {
namespace {

void ExpectSame(const FeatureView& view, const tf::Feature& feature) {
  tf::Feature seen;
  if (view.kind() == FeatureKind::kBytes) seen.mutable_bytes_list();
  if (view.kind() == FeatureKind::kFloat) seen.mutable_float_list();
  if (view.kind() == FeatureKind::kInt64) seen.mutable_int64_list();
  view.ForEachBytes([&](auto value) { seen.mutable_bytes_list()->add_value(std::string(value)); });
  view.ForEachFloat([&](float value) { seen.mutable_float_list()->add_value(value); });
  view.ForEachInt64([&](int64_t value) { seen.mutable_int64_list()->add_value(value); });
  const std::string canonical = Canonical(feature);
  EXPECT(seen.SerializeAsString() == canonical);
  const size_t size = seen.bytes_list().value_size() + seen.float_list().value_size() +
                      seen.int64_list().value_size();
  EXPECT(view.size() == size);
  EXPECT(HashFeature(view) == HashFeature(FeatureView(canonical)));
}

void CheckFeatureLists(const std::string& bytes) {
  tf::SequenceExample parsed;
  const bool valid = parsed.ParseFromString(bytes);
  EXPECT(Accepted(ValidateSequenceExample(bytes)) == valid);
  if (!valid) return;
  std::map<std::string_view, std::vector<FeatureView>> lists;
  ForEachFeatureList(bytes, [&](std::string_view key, const FeatureListView& list) {
    lists[key].clear();
    list.ForEachStep([&](const FeatureView& step) { lists[key].push_back(step); });
  });
  EXPECT(lists.size() == parsed.feature_lists().feature_list().size());
  for (const auto& [key, list] : parsed.feature_lists().feature_list()) {
    const std::vector<FeatureView>& steps = lists.at(key);
    EXPECT(std::ssize(steps) == list.feature_size());
    for (int i = 0; i < list.feature_size(); ++i) ExpectSame(steps[i], list.feature(i));
  }
}

// An inferred schema takes the examples that it was inferred from.
void CheckInference(const Strings& examples) {
  StatisticsCollector collector;
  for (const std::string& example : examples) collector.Add(example);
  const Statistics statistics = collector.Result();
  ExpectOk(ParseJson(StatisticsJson(statistics)).status());
  const StatusOr<ProposedSchema> proposed = InferSchema(statistics);
  if (!Accepted(proposed.status())) return;
  SchemaChecker checker(proposed->schema);
  for (const std::string& example : examples) ExpectOk(checker.Check(example));
}

void Check(std::string_view input) {
  const std::string bytes(input);
  CheckFeatureLists(bytes);
  tf::Example parsed;
  const bool valid = parsed.ParseFromString(bytes);
  EXPECT(Accepted(ValidateExample(input)) == valid);
  if (!valid) return;

  std::map<std::string_view, FeatureView> features;
  ForEachFeature(input, [&](std::string_view key, FeatureView view) { features[key] = view; });
  EXPECT(features.size() == parsed.features().feature().size());
  for (const auto& [key, feature] : parsed.features().feature()) {
    ExpectSame(features.at(key), feature);
  }
  CheckJsonRoundTrip({.example = input, .token = input.substr(0, 3)});

  // Some of the example's own features, so that it mostly fits, around one that may not.
  const uint32_t dice = Crc32c(input);
  const Strings batch = {bytes, SampleExamples()[dice % SampleExamples().size()], bytes};
  std::vector<SchemaFeature> wanted;
  for (const auto& [key, view] : features) {
    if (wanted.size() == 3) break;
    const uint32_t choice = dice >> (8 + 4 * wanted.size());
    SchemaFeature& feature = wanted.emplace_back(
        SchemaFeature{.key = std::string(key), .kind = std::max(view.kind(), FeatureKind::kBytes)});
    if (choice & 1) continue;
    feature.fixed = true;
    feature.shape = {static_cast<int64_t>(view.size())};
    if (choice & 2) feature.default_value = ZeroOf(feature.kind);
  }
  if (!wanted.empty()) CheckTensors(ValueOf(MakeSchema(std::move(wanted))), batch);
  CheckInference(batch);
}

Strings Seeds() {
  Strings seeds = SharedRecords("corpus/tfrecord");
  seeds.insert(seeds.end(), SampleExamples().begin(), SampleExamples().end());
  // Each of these has a feature with no kind, and a feature list under the same key.
  for (const std::string_view key : {"a", "b", "c"}) {
    const std::string entry = Field(1, Field(1, key));
    seeds.push_back(Field(1, entry) + Field(2, entry));
  }
  return seeds;
}

}  // namespace

const Target kExamples = {Check, Seeds, "b64 int64 float bytes features", true};

}  // namespace exampled::fuzz
