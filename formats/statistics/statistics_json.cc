#include "formats/statistics/statistics_json.h"

#include "formats/json/json_writer.h"

namespace exampled {
namespace {

void WriteValue(int64_t value, JsonWriter& json) { json.Int(value); }
void WriteValue(float value, JsonWriter& json) { json.Float(value); }
void WriteValue(const Excerpt& value, JsonWriter& json) {
  json.Bytes(value.start).Key("size").Uint(value.size);
}

void WriteSizes(const SizeRange& sizes, JsonWriter& json) {
  json.BeginObject().Key("min").Uint(sizes.min).Key("max").Uint(sizes.max);
  json.Key("mean").Double(sizes.mean).EndObject();
}

template <typename T>
void WriteCommonest(const Commonest<T>& commonest, JsonWriter& json) {
  if (commonest.distinct) json.Key("distinct").Uint(*commonest.distinct);
  json.Key("commonest").BeginArray();
  for (const CommonValue<T>& common : commonest.values) {
    WriteValue(common.value, json.BeginObject().Key("value"));
    json.Key("at_least").Uint(common.at_least).Key("at_most").Uint(common.at_most).EndObject();
  }
  json.EndArray();
}

template <typename T>
void WriteNumbers(const NumberStatistics<T>& numbers, JsonWriter& json) {
  json.Key("count").Uint(numbers.count);
  if (numbers.count == 0) return;
  WriteValue(numbers.min, json.Key("min"));
  WriteValue(numbers.max, json.Key("max"));
  json.Key("mean").Double(numbers.mean).Key("histogram").BeginArray();
  for (const HistogramBin<T>& bin : numbers.histogram) {
    WriteValue(bin.low, json.BeginObject().Key("low"));
    WriteValue(bin.high, json.Key("high"));
    json.Key("count").Uint(bin.count).EndObject();
  }
  WriteCommonest(numbers.commonest, json.EndArray());
}

void WriteFeature(const FeatureStatistics& feature, JsonWriter& json) {
  json.BeginObject()
      .Key("kind")
      .String(KindName(feature.kind))
      .Key("present")
      .Uint(feature.present);
  json.Key("kinds").BeginObject();
  for (size_t kind = 0; kind < feature.kinds.size(); ++kind) {
    if (feature.kinds[kind] == 0) continue;
    json.Key(KindName(static_cast<FeatureKind>(kind))).Uint(feature.kinds[kind]);
  }
  WriteSizes(feature.lengths, json.EndObject().Key("lengths"));
  if (feature.examples_of(FeatureKind::kInt64) != 0) {
    WriteNumbers(feature.int64s, json.Key("int64").BeginObject());
    json.EndObject();
  }
  if (feature.examples_of(FeatureKind::kFloat) != 0) {
    WriteNumbers(feature.floats, json.Key("float").BeginObject());
    json.Key("nans").Uint(feature.nans).Key("infinities").Uint(feature.infinities).EndObject();
  }
  if (feature.examples_of(FeatureKind::kBytes) != 0) {
    json.Key("bytes").BeginObject().Key("count").Uint(feature.bytes.count);
    WriteSizes(feature.bytes.sizes, json.Key("sizes"));
    WriteCommonest(feature.bytes.commonest, json);
    json.EndObject();
  }
  json.EndObject();
}

}  // namespace

std::string StatisticsJson(const Statistics& statistics) {
  std::string text;
  JsonWriter json(text);
  json.BeginObject().Key("records").Uint(statistics.examples);
  WriteSizes(statistics.example_sizes, json.Key("sizes"));
  json.Key("with_feature_lists").Uint(statistics.with_feature_lists);
  json.Key("with_omitted_features").Uint(statistics.with_omitted_features);
  json.Key("features").BeginObject();
  for (const FeatureStatistics& feature : statistics.features) {
    WriteFeature(feature, json.Key(feature.key));
  }
  if (!statistics.feature_lists.empty()) json.EndObject().Key("feature_lists").BeginObject();
  for (const FeatureListStatistics& list : statistics.feature_lists) {
    json.Key(list.step.key).BeginObject().Key("present").Uint(list.present);
    WriteSizes(list.steps, json.Key("steps"));
    WriteFeature(list.step, json.Key("step"));
    json.EndObject();
  }
  json.EndObject().EndObject();
  return text;
}

}  // namespace exampled
