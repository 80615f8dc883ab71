#include <algorithm>
#include <vector>

#include <absl/container/flat_hash_set.h>

#include "base/names.h"
#include "base/text.h"
#include "formats/example/feature_encoding.h"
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

StatusOr<std::string> ReadFeature(std::string_view key, const JsonValue& value,
                                  const RecordJsonOptions& options, bool may_be_shortened) {
  FloatReading floats{options.float_features.contains(key), may_be_shortened};
  StatusOr<std::string> feature = FeatureFromJson(value, floats);
  if (feature.ok() && floats.spoiled && options.on_spoiled) options.on_spoiled(key);
  return feature;
}

// Flattens the members of objects into a serialized Features.
class FeaturesEncoder {
 public:
  FeaturesEncoder(const RecordJsonOptions& options, bool flat) : options_(options), flat_(flat) {}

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
    if (options_.encode_specially) {
      const StatusOr<bool> done =
          options_.encode_specially(name, member, features_, feature_lists_);
      if (!done.ok() || *done) return done.status();
    }
    const auto feature = ReadFeature(name, member, options_, !flat_);
    if (!feature.ok()) return WithSubject("feature", name, feature.status());
    AppendMapEntry(name, *feature, features_);
    return OkStatus();
  }

  std::string Example() const {
    std::string example;
    if (!features_.empty()) AppendField(1, features_, example);
    if (!feature_lists_.empty()) AppendField(2, feature_lists_, example);
    return example;
  }

 private:
  const RecordJsonOptions& options_;
  bool flat_;
  absl::flat_hash_set<std::string> paths_;
  size_t name_bytes_ = 0;
  std::string features_;
  std::string feature_lists_;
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
    std::string steps;
    for (const JsonValue& step : list.items()) {
      const auto feature = ReadFeature(list.key(), step, options, true);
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
  FeaturesEncoder encoder(options, false);
  for (const JsonValue& member : features.items()) RETURN_IF_ERROR(encoder.Add(member));
  std::string example = encoder.Example();
  RETURN_IF_ERROR(AppendFeatureLists(json["feature_lists"], options, example));
  RETURN_IF_ERROR(AppendUnknownFields(json["unknown_fields"], example));
  return example;
}

}  // namespace

StatusOr<std::string> TokenOfJson(const JsonValue& json, std::string_view token_field) {
  ASSIGN_OR_RETURN(std::string token, TokenFromJson(json[token_field]));
  const JsonValue& original = json["producer_token"];
  if (token.starts_with(kMintedPrefix) && !original.is_null()) return TokenFromJson(original);
  return token;
}

StatusOr<ParsedRecord> RecordFromJson(const JsonValue& json, const RecordJsonOptions& options) {
  if (!json.is_object()) return InvalidArgument(R"(a record is an object, such as {{"label":3}})");
  RETURN_IF_ERROR(CheckKeysDiffer(json));
  ParsedRecord record;
  const JsonValue& token = json[options.token_field];
  ASSIGN_OR_RETURN(record.token, TokenOfJson(json, options.token_field));
  const bool minted = TokenFromJson(token).value_or("").starts_with(kMintedPrefix);
  const JsonValue* const original = minted ? json.Find("producer_token") : nullptr;
  if (json["features"].is_object()) {
    ASSIGN_OR_RETURN(record.example, ExampleFromParts(json, options));
    return record;
  }
  FeaturesEncoder encoder(options, true);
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
