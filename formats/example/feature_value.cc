#include "formats/example/feature_value.h"

#include <cmath>

#include <absl/strings/numbers.h>

#include "formats/example/example.h"
#include "formats/example/feature_encoding.h"

namespace exampled {
namespace {

// Turns a feature's encoded values into the whole feature.
void PrependStart(FeatureKind kind, std::string& values) {
  std::string start;
  AppendFeatureStart(kind, values.size(), start);
  values.insert(0, start);
}

}  // namespace

bool FindFeatureValue(std::string_view example, std::string_view key, std::string& value) {
  const std::optional<FeatureView> feature = FindFeature(example, key);
  if (!feature) return false;
  value.clear();
  feature->ForEachBytes([&](std::string_view bytes) { AppendField(1, bytes, value); });
  feature->ForEachFloat([&](float number) { AppendFixed(number, value); });
  feature->ForEachInt64([&](int64_t number) { AppendVarint(number, value); });
  PrependStart(feature->kind(), value);
  return true;
}

std::vector<std::string> FeatureValuesNamed(std::string_view text) {
  std::vector<std::string> values;
  AppendField(1, text, values.emplace_back());
  PrependStart(FeatureKind::kBytes, values.back());
  const std::string spelling(text);
  double number = 0;
  if (!absl::SimpleAtod(spelling, &number)) return values;
  AppendFixed(static_cast<float>(number), values.emplace_back());
  PrependStart(FeatureKind::kFloat, values.back());
  int64_t whole = 0;
  if (!absl::SimpleAtoi(spelling, &whole)) {
    if (std::abs(number) > 0x1p53 || number != std::floor(number)) return values;
    whole = static_cast<int64_t>(number);
  }
  AppendVarint(whole, values.emplace_back());
  PrependStart(FeatureKind::kInt64, values.back());
  return values;
}

std::string ExampleOfValue(std::string_view key, std::string_view value) {
  std::string features;
  AppendMapEntry(key, value, features);
  std::string example;
  AppendField(1, features, example);
  return example;
}

}  // namespace exampled
