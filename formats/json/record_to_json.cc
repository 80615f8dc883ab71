#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "formats/example/example.h"
#include "formats/json/feature_json.h"
#include "formats/json/json_writer.h"
#include "formats/json/record_json.h"

namespace exampled {
namespace {

template <typename View>
using Entries = std::vector<std::pair<std::string_view, View>>;

// Removes repeated keys. Each key keeps its first place in the order, and its last value.
template <typename View>
void KeepLastValues(Entries<View>& entries) {
  absl::flat_hash_map<std::string_view, size_t> places(entries.size());
  for (size_t i = 0; i < entries.size(); ++i) {
    const size_t place = places.try_emplace(entries[i].first, places.size()).first->second;
    if (place != i) entries[place] = entries[i];
  }
  entries.erase(entries.begin() + places.size(), entries.end());
}

void WriteFeatures(std::string_view example, JsonWriter& json) {
  Entries<FeatureView> features;
  ForEachFeature(example, [&](std::string_view key, const FeatureView& feature) {
    features.emplace_back(key, feature);
  });
  KeepLastValues(features);
  json.Key("features").BeginObject();
  for (const auto& [key, feature] : features) WriteFeatureJson(feature, json.Key(key));
  json.EndObject();
}

// Writes nothing and returns false if the example has no feature lists, or invalid ones.
bool WriteFeatureLists(std::string_view example, JsonWriter& json) {
  Entries<FeatureListView> lists;
  if (!ValidateSequenceExample(example).ok()) return false;
  ForEachFeatureList(example, [&](std::string_view key, const FeatureListView& list) {
    lists.emplace_back(key, list);
  });
  if (lists.empty()) return false;
  KeepLastValues(lists);
  json.Key("feature_lists").BeginObject();
  for (const auto& [key, list] : lists) {
    json.Key(key).BeginArray();
    list.ForEachStep([&](const FeatureView& step) { WriteFeatureJson(step, json); });
    json.EndArray();
  }
  json.EndObject();
  return true;
}

// Returns the serialized top-level fields that are not written as features or feature lists.
std::string OtherFields(std::string_view example, bool with_lists) {
  std::string others;
  std::string_view rest = example;
  for (FieldReader field(example); field.Next(); rest = field.rest()) {
    if (field.tag() == Tag(1) || (field.tag() == Tag(2) && !with_lists)) continue;
    others += rest.substr(0, rest.size() - field.rest().size());
  }
  return others;
}

}  // namespace

void AppendRecordJson(const RecordView& record, std::string& to) {
  JsonWriter json(to);
  json.BeginObject();
  if (!record.token.empty()) json.Key("token").Bytes(record.token);
  if (!record.producer_token.empty()) json.Key("producer_token").Bytes(record.producer_token);
  if (record.example) {
    const std::string_view example = *record.example;
    WriteFeatures(example, json);
    std::string unknown = OtherFields(example, true);
    if (!unknown.empty() && WriteFeatureLists(example, json)) unknown = OtherFields(example, false);
    if (!unknown.empty()) json.Key("unknown_fields").Base64(unknown);
  }
  json.EndObject();
}

}  // namespace exampled
