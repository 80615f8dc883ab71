#include <algorithm>
#include <vector>

#include <absl/container/flat_hash_set.h>

#include "base/names.h"
#include "base/text.h"
#include "base/wire_format.h"
#include "formats/json/feature_json.h"
#include "formats/json/record_json.h"

namespace exampled {
namespace {

Status WithSubject(std::string_view noun, std::string_view name, const Status& error) {
  return InvalidArgument("{} {} {}", noun, Quote(name), Message(error));
}

Status CheckKeysDiffer(const JsonValue& object, std::string_view prefix = {}) {
  std::vector<std::string_view> keys;
  keys.reserve(object.size());
  for (const JsonValue& member : object.items()) keys.emplace_back(member.key());
  std::sort(keys.begin(), keys.end());
  const auto twice = std::adjacent_find(keys.begin(), keys.end());
  if (twice == keys.end()) return OkStatus();
  return InvalidArgument("{} is given twice", Quote(std::string(prefix).append(*twice)));
}

void AppendMapEntry(std::string_view key, std::string_view value, std::string& to) {
  AppendFieldHeader(1, FieldSize(key.size()) + FieldSize(value.size()), to);
  AppendField(1, key, to);
  AppendField(2, value, to);
}

// Flattens the members of objects into a serialized Features.
class FeaturesEncoder {
 public:
  explicit FeaturesEncoder(const RecordJsonOptions& options) : options_(options) {}

  Status Add(const JsonValue& member, std::string_view prefix = {}) {
    if (member.is_null()) return OkStatus();
    std::string name = std::string(prefix) + member.key();
    name_bytes_ += name.size();
    if (name_bytes_ > kMaxJsonNameBytes) {
      return InvalidArgument("the features' names come to over {}", ByteSize(kMaxJsonNameBytes));
    }
    if (IsNestedObject(member)) {
      name += '/';
      RETURN_IF_ERROR(CheckKeysDiffer(member, name));
      for (const JsonValue& inner : member.items()) RETURN_IF_ERROR(Add(inner, name));
      return OkStatus();
    }
    // Only a name with a slash can collide with a nested one, as "a/b" does with {"a":{"b":…}}.
    if (name.find('/') != std::string::npos && !paths_.insert(name).second) {
      return InvalidArgument("{} is given twice", Quote(name));
    }
    const auto feature = FeatureFromJson(member, options_.float_features.contains(name));
    if (!feature.ok()) return WithSubject("feature", name, feature.status());
    AppendMapEntry(name, *feature, features_);
    return OkStatus();
  }

  std::string Example() const {
    std::string example;
    if (!features_.empty()) AppendField(1, features_, example);
    return example;
  }

 private:
  const RecordJsonOptions& options_;
  absl::flat_hash_set<std::string> paths_;
  size_t name_bytes_ = 0;
  std::string features_;
};

Status AppendFeatureLists(const JsonValue& lists, const RecordJsonOptions& options,
                          std::string& example) {
  if (lists.is_null()) return OkStatus();
  if (!lists.is_object()) return InvalidArgument(R"("feature_lists" needs an object)");
  RETURN_IF_ERROR(CheckKeysDiffer(lists));
  std::string entries;
  for (const JsonValue& list : lists.items()) {
    if (list.is_null()) continue;
    if (!list.is_array()) {
      return InvalidArgument("feature list {} needs a list of steps", Quote(list.key()));
    }
    const bool as_floats = options.float_features.contains(list.key());
    std::string steps;
    for (const JsonValue& step : list.items()) {
      const auto feature = FeatureFromJson(step, as_floats);
      if (!feature.ok()) return WithSubject("feature list", list.key(), feature.status());
      AppendField(1, *feature, steps);
    }
    AppendMapEntry(list.key(), steps, entries);
  }
  if (!entries.empty()) AppendField(2, entries, example);
  return OkStatus();
}

Status AppendUnknownFields(const JsonValue& value, std::string& example) {
  if (value.is_null()) return OkStatus();
  const StatusOr<std::string> fields = BytesFromJson(value);
  if (!fields.ok()) return WithSubject("member", value.key(), fields.status());
  FieldReader field(*fields);
  while (field.Next()) {
    if (field.tag() == Tag(1)) return InvalidArgument(R"("unknown_fields" holds features)");
  }
  if (!field.ok()) return InvalidArgument(R"("unknown_fields" is not in protobuf's format)");
  example += *fields;
  return OkStatus();
}

StatusOr<std::string> TokenFromJson(const JsonValue& value) {
  if (value.is_null() || value.is_whole()) return value.text();
  if (!value.is_string() && !value.is_object()) {
    return InvalidArgument(R"(the token in {} needs text, a whole number or {{"b64":"..."}})",
                           Quote(value.key()));
  }
  StatusOr<std::string> token = BytesFromJson(value);
  return token.ok() ? token : WithSubject("the token in", value.key(), token.status());
}

// Builds the example of a record that has a "features" object, and so is not flat.
StatusOr<std::string> ExampleFromParts(const JsonValue& json, const RecordJsonOptions& options) {
  for (const JsonValue& member : json.items()) {
    const std::string& key = member.key();
    if (key == options.token_field || key == "producer_token" || key == "features" ||
        key == "feature_lists" || key == "unknown_fields") {
      continue;
    }
    return InvalidArgument(R"({} stands beside "features"; move it inside, or remove it)",
                           Quote(key));
  }
  const JsonValue& features = json["features"];
  RETURN_IF_ERROR(CheckKeysDiffer(features));
  FeaturesEncoder encoder(options);
  for (const JsonValue& member : features.items()) RETURN_IF_ERROR(encoder.Add(member));
  std::string example = encoder.Example();
  RETURN_IF_ERROR(AppendFeatureLists(json["feature_lists"], options, example));
  RETURN_IF_ERROR(AppendUnknownFields(json["unknown_fields"], example));
  return example;
}

}  // namespace

StatusOr<ParsedRecord> RecordFromJson(const JsonValue& json, const RecordJsonOptions& options) {
  if (!json.is_object()) return InvalidArgument(R"(a record is an object, such as {{"label":3}})");
  RETURN_IF_ERROR(CheckKeysDiffer(json));
  ParsedRecord record;
  const JsonValue& token = json[options.token_field];
  ASSIGN_OR_RETURN(record.token, TokenFromJson(token));
  const JsonValue* const original =
      record.token.starts_with(kMintedPrefix) ? json.Find("producer_token") : nullptr;
  if (original != nullptr && !original->is_null()) {
    ASSIGN_OR_RETURN(record.token, TokenFromJson(*original));
  }
  if (json["features"].is_object()) {
    ASSIGN_OR_RETURN(record.example, ExampleFromParts(json, options));
    return record;
  }
  FeaturesEncoder encoder(options);
  bool marker = !token.is_null();
  for (const JsonValue& member : json.items()) {
    if (&member == &token || &member == original) continue;
    marker = false;
    RETURN_IF_ERROR(encoder.Add(member));
  }
  if (!marker) record.example = encoder.Example();
  return record;
}

}  // namespace exampled
