#include "formats/tensor/schema.h"

#include <algorithm>

#include <absl/container/flat_hash_map.h>
#include <exampled/limits.h>

#include "base/text.h"

namespace exampled {
namespace {

Status CheckShape(const std::vector<int64_t>& shape, size_t max_rank) {
  if (shape.size() > max_rank) {
    return InvalidArgument("has {} dimensions; the limit is {}", Commas(shape.size()), max_rank);
  }
  if (std::any_of(shape.begin(), shape.end(), [](int64_t size) { return size < 0; })) {
    return InvalidArgument(
        "has the shape {}, with an unknown dimension; leave the batch's dimension out, and use "
        "var_len_feature for a list of any length",
        ShapeText(shape));
  }
  // Ignore dimensions of zero, or they would hide huge ones that could overflow in a client.
  std::vector<int64_t> nonzero = shape;
  std::erase(nonzero, 0);
  if (ElementCount(nonzero) > kMaxExampleBytes) {
    return InvalidArgument("has the shape {}, which is too large: no example holds over {} values",
                           ShapeText(shape), Commas(kMaxExampleBytes));
  }
  return OkStatus();
}

Status CheckArray(const SchemaFeature& feature) {
  const ArrayType& array = *feature.array;
  if (feature.list || !feature.fixed || feature.kind != FeatureKind::kBytes ||
      !feature.shape.empty())
    return InvalidArgument("is an array, so it must be a plain feature of one DT_STRING");
  if (ElementBytes(array.dtype) == 0) {
    return InvalidArgument("is an array of {}; use a dtype of numbers or booleans that NumPy has",
                           DTypeName(array.dtype));
  }
  RETURN_IF_ERROR(CheckShape(array.shape, kMaxFeatureRank));
  if (array.bytes() > kMaxExampleBytes) {
    return InvalidArgument("is an array of {}, which takes {} bytes; no example holds over {}",
                           array.Text(), Commas(array.bytes()), Commas(kMaxExampleBytes));
  }
  const std::optional<TensorValues>& fallback = feature.default_value;
  if (fallback && (fallback->size() != 1 || !array.Fits(fallback->strings[0])))
    return InvalidArgument("has a default that is not an array of {}", array.Text());
  return OkStatus();
}

// The caller puts the feature's name in front of an error.
Status CheckFeature(const SchemaFeature& feature) {
  if (!IsUtf8(feature.key)) return InvalidArgument("has a key that is not UTF-8");
  if (feature.kind == FeatureKind::kNone) return InvalidArgument("has no dtype");
  if (feature.array) return CheckArray(feature);
  if (feature.list && feature.default_value)
    return InvalidArgument("is a feature list, which has no default; use allow_missing");
  if (feature.allow_missing && !feature.list)
    return InvalidArgument("has allow_missing, which is for feature lists; give it a default");
  if (!feature.fixed) return OkStatus();
  RETURN_IF_ERROR(CheckShape(feature.shape, kMaxFeatureRank - feature.list));
  const size_t defaults = feature.default_value ? feature.default_value->size() : 1;
  if (defaults != 1 && defaults != feature.length()) {
    return InvalidArgument("has a default of {}, but its shape {} needs {}",
                           Plural(defaults, "value"), ShapeText(feature.shape),
                           Commas(feature.length()));
  }
  return OkStatus();
}

Status NameTensors(std::vector<SchemaFeature>& features) {
  absl::flat_hash_map<std::string, std::string_view> keys;
  for (SchemaFeature& feature : features) {
    const auto claim = [&](std::string& name, const char* suffix) {
      if (name.empty()) name = feature.key + suffix;
      if (!IsUtf8(name)) return InvalidArgument("the output name {} is not UTF-8", Quote(name));
      const auto [first, fresh] = keys.try_emplace(name, feature.key);
      if (fresh) return OkStatus();
      return InvalidArgument("the output name {} is used twice, by feature {} and by feature {}",
                             Quote(name), Quote(first->second), Quote(feature.key));
    };
    RETURN_IF_ERROR(claim(feature.values_name, ":values"));
    if (std::string lengths; feature.list) RETURN_IF_ERROR(claim(lengths, ":lengths"));
    if (feature.fixed) continue;
    RETURN_IF_ERROR(claim(feature.indices_name, ":indices"));
    RETURN_IF_ERROR(claim(feature.shape_name, ":shape"));
  }
  return OkStatus();
}

}  // namespace

const SchemaFeature* Schema::Find(std::string_view key) const {
  const auto found = std::ranges::lower_bound(features, key, {}, &SchemaFeature::key);
  return found != features.end() && found->key == key ? &*found : nullptr;
}

StatusOr<Schema> MakeSchema(std::vector<SchemaFeature> features) {
  if (features.empty()) return InvalidArgument("the schema has no features");
  if (features.size() > kMaxSchemaFeatures) {
    return InvalidArgument("the schema has too many features; the limit is {}",
                           Commas(kMaxSchemaFeatures));
  }
  std::sort(features.begin(), features.end(),
            [](const SchemaFeature& a, const SchemaFeature& b) { return a.key < b.key; });
  for (size_t i = 0; i < features.size(); ++i) {
    const bool repeated = i > 0 && features[i - 1].key == features[i].key;
    const Status status = repeated ? InvalidArgument("is given twice") : CheckFeature(features[i]);
    if (!status.ok()) {
      return InvalidArgument("feature {} {}", Quote(features[i].key), Message(status));
    }
    // As in TensorFlow, where an empty default is what makes a feature required.
    if (features[i].length() == 0) features[i].default_value.reset();
  }
  RETURN_IF_ERROR(NameTensors(features));
  Schema schema = {std::move(features)};
  if (const size_t bytes = FixedRowBytes(schema); bytes > kMaxFixedRowBytes) {
    return InvalidArgument(
        "the fixed-length features are too large: they take {} bytes of a batch for each example; "
        "the limit is {}",
        Commas(bytes), Commas(kMaxFixedRowBytes));
  }
  if (const size_t bytes = ToBinary(schema).size(); bytes > kMaxSchemaBytes) {
    return InvalidArgument("the schema is {} bytes; the limit is {}", Commas(bytes),
                           Commas(kMaxSchemaBytes));
  }
  return schema;
}

size_t FixedRowBytes(const Schema& schema) {
  uint64_t bytes = 0;
  for (const SchemaFeature& feature : schema.features) {
    if (!feature.fixed || feature.list) continue;
    if (feature.array && !feature.default_value) bytes += feature.array->bytes();
    const uint64_t length = feature.length();
    bytes += length * (feature.kind == FeatureKind::kFloat ? sizeof(float) : sizeof(int64_t));
    if (!feature.default_value) continue;
    const std::vector<std::string>& strings = feature.default_value->strings;
    for (const std::string& value : strings) bytes += value.size() * (length / strings.size());
  }
  return std::min<uint64_t>(bytes, SIZE_MAX);
}

}  // namespace exampled
