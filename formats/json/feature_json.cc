#include "formats/json/feature_json.h"

#include <cmath>
#include <limits>
#include <span>

#include <absl/strings/escaping.h>

#include "base/bytes.h"
#include "formats/example/feature_encoding.h"

namespace exampled {
namespace {

using Values = std::span<const JsonValue>;

bool IsBase64(const JsonValue& value) { return value.size() == 1 && value["b64"].is_string(); }

Status CheckFlat(Values values) {
  for (const JsonValue& value : values) {
    if (value.is_null()) return InvalidArgument("has null in its list; a list cannot have gaps");
    if (value.is_array())
      return InvalidArgument("has a list inside a list; flatten it, or use `import`, which does");
    if (value.is_object() && !IsBase64(value)) {
      return InvalidArgument("has an object in its list; give each member a list of its own");
    }
  }
  return OkStatus();
}

StatusOr<FeatureKind> InferKind(Values values, bool as_floats) {
  size_t texts = 0;
  for (const JsonValue& value : values) {
    if (value.is_string() || value.is_object()) ++texts;
    as_floats = as_floats || (value.is_number() && !value.is_whole());
  }
  if (texts == values.size()) return FeatureKind::kBytes;
  if (texts > 0) return InvalidArgument("mixes text and numbers; a list has one kind");
  return as_floats ? FeatureKind::kFloat : FeatureKind::kInt64;
}

StatusOr<int64_t> Int64FromJson(const JsonValue& value) {
  if (const auto number = value.AsInt()) return *number;
  if (const auto truth = value.AsBool()) return *truth ? 1 : 0;
  if (!value.is_whole()) return InvalidArgument("is int64 but has a value that is no whole number");
  return InvalidArgument("has a whole number beyond int64; give it as text or as a float");
}

StatusOr<float> FloatFromJson(const JsonValue& value) {
  using Limits = std::numeric_limits<float>;
  if (const auto number = value.AsFloat()) return *number;
  if (const auto truth = value.AsBool()) return *truth ? 1.f : 0.f;
  if (value.is_number())
    return InvalidArgument("has a number beyond float32, which ends at 3.4e38");
  if (value.text() == "NaN") return Limits::quiet_NaN();
  if (value.text() == "Infinity") return Limits::infinity();
  if (value.text() == "-Infinity") return -Limits::infinity();
  return InvalidArgument(R"(is float but has text other than "NaN", "Infinity" or "-Infinity")");
}

bool IsSpoiled(const JsonValue& value, float stored, const FloatReading& floats) {
  if (std::abs(stored) < 0x1p24F || !IsSpoiledByFloat32(value.AsDouble().value_or(0))) return false;
  std::string written;
  JsonWriter(written).Float(stored);
  return !floats.may_be_shortened || written != value.text();
}

StatusOr<std::string> Encode(FeatureKind kind, Values values, FloatReading& floats) {
  std::string run;
  for (const JsonValue& value : values) {
    if (kind == FeatureKind::kInt64) {
      ASSIGN_OR_RETURN(const int64_t number, Int64FromJson(value));
      AppendVarint(number, run);
    } else if (kind == FeatureKind::kFloat) {
      ASSIGN_OR_RETURN(const float number, FloatFromJson(value));
      floats.spoiled |= IsSpoiled(value, number, floats);
      AppendFixed(number, run);
    } else {
      ASSIGN_OR_RETURN(const std::string bytes, BytesFromJson(value));
      AppendField(1, bytes, run);
    }
  }
  std::string feature;
  AppendFeatureStart(kind, run.size(), feature);
  feature += run;
  return feature;
}

}  // namespace

void WriteFeatureJson(const FeatureView& feature, JsonWriter& json) {
  const bool wrapped =
      feature.kind() != FeatureKind::kNone &&
      (feature.size() == 0 || feature.AnyFloat([](float value) { return !std::isfinite(value); }));
  if (wrapped) json.BeginObject().Key(KindName(feature.kind()));
  json.BeginArray();
  feature.ForEachBytes([&](std::string_view value) { json.Bytes(value); });
  feature.ForEachFloat([&](float value) { json.Float(value); });
  feature.ForEachInt64([&](int64_t value) { json.Int(value); });
  json.EndArray();
  if (wrapped) json.EndObject();
}

FeatureKind WrappedKind(const JsonValue& value) {
  for (const FeatureKind kind : {FeatureKind::kBytes, FeatureKind::kFloat, FeatureKind::kInt64}) {
    if (value.size() == 1 && value[KindName(kind)].is_array()) return kind;
  }
  return FeatureKind::kNone;
}

bool IsNestedObject(const JsonValue& value) {
  return value.is_object() && !IsBase64(value) && WrappedKind(value) == FeatureKind::kNone;
}

StatusOr<std::string> BytesFromJson(const JsonValue& value) {
  if (value.is_string()) return value.text();
  if (!IsBase64(value)) return InvalidArgument(R"(needs text or {{"b64":"..."}})");
  const std::string& text = value["b64"].text();
  std::string bytes;
  if (absl::Base64Unescape(text, &bytes) || absl::WebSafeBase64Unescape(text, &bytes)) return bytes;
  return InvalidArgument(R"(has a "b64" that is not base64)");
}

StatusOr<std::string> FeatureFromJson(const JsonValue& value, FloatReading& floats) {
  if (value.is_null() || (value.is_array() && value.size() == 0)) return std::string();
  FeatureKind kind = WrappedKind(value);
  const JsonValue& list = kind == FeatureKind::kNone ? value : value.items().front();
  const Values values = list.is_array() ? Values(list.items()) : Values(&list, 1);
  RETURN_IF_ERROR(CheckFlat(values));
  if (kind == FeatureKind::kNone) {
    ASSIGN_OR_RETURN(kind, InferKind(values, floats.as_floats));
  }
  return Encode(kind, values, floats);
}

}  // namespace exampled
