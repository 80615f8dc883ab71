#include <algorithm>

#include <exampled/example_view.h>

#include "base/text.h"
#include "formats/example/example.h"

namespace exampled {
namespace {

StatusOr<FeatureView> FindList(std::string_view example, std::string_view key, FeatureKind kind) {
  const std::optional<FeatureView> feature = FindFeature(example, key);
  if (!feature) return NotFound("the example has no feature {}", Quote(key));
  if (feature->kind() != kind && feature->kind() != FeatureKind::kNone) {
    return InvalidArgument("feature {} is {}, not {}", Quote(key), KindName(feature->kind()),
                           KindName(kind));
  }
  return *feature;
}

StatusOr<FeatureView> FindSingle(std::string_view example, std::string_view key, FeatureKind kind) {
  ASSIGN_OR_RETURN(const FeatureView feature, FindList(example, key, kind));
  if (feature.size() == 1) return feature;
  return InvalidArgument("feature {} has {} values, not one", Quote(key), Commas(feature.size()));
}

}  // namespace

StatusOr<ExampleView> ExampleView::Parse(std::string_view example) {
  const Status valid = ValidateExample(example);
  if (!valid.ok()) return InvalidArgument("the example {}", Message(valid));
  return ExampleView(example);
}

std::vector<std::string_view> ExampleView::Keys() const {
  std::vector<std::string_view> keys;
  ForEachFeature(example_, [&](std::string_view key, const FeatureView&) { keys.push_back(key); });
  std::sort(keys.begin(), keys.end());
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  return keys;
}

bool ExampleView::Has(std::string_view key) const { return FindFeature(example_, key).has_value(); }

StatusOr<std::vector<int64_t>> ExampleView::Int64s(std::string_view key) const {
  ASSIGN_OR_RETURN(const FeatureView feature, FindList(example_, key, FeatureKind::kInt64));
  std::vector<int64_t> values;
  values.reserve(feature.size());
  feature.ForEachInt64([&](int64_t value) { values.push_back(value); });
  return values;
}

StatusOr<std::vector<float>> ExampleView::Floats(std::string_view key) const {
  ASSIGN_OR_RETURN(const FeatureView feature, FindList(example_, key, FeatureKind::kFloat));
  std::vector<float> values;
  values.reserve(feature.size());
  feature.ForEachFloat([&](float value) { values.push_back(value); });
  return values;
}

StatusOr<std::vector<std::string_view>> ExampleView::BytesList(std::string_view key) const {
  ASSIGN_OR_RETURN(const FeatureView feature, FindList(example_, key, FeatureKind::kBytes));
  std::vector<std::string_view> values;
  feature.ForEachBytes([&](std::string_view value) { values.push_back(value); });
  return values;
}

StatusOr<int64_t> ExampleView::Int64(std::string_view key) const {
  ASSIGN_OR_RETURN(const FeatureView feature, FindSingle(example_, key, FeatureKind::kInt64));
  int64_t only = 0;
  feature.ForEachInt64([&](int64_t value) { only = value; });
  return only;
}

StatusOr<float> ExampleView::Float(std::string_view key) const {
  ASSIGN_OR_RETURN(const FeatureView feature, FindSingle(example_, key, FeatureKind::kFloat));
  float only = 0;
  feature.ForEachFloat([&](float value) { only = value; });
  return only;
}

StatusOr<std::string_view> ExampleView::Bytes(std::string_view key) const {
  ASSIGN_OR_RETURN(const FeatureView feature, FindSingle(example_, key, FeatureKind::kBytes));
  std::string_view only;
  feature.ForEachBytes([&](std::string_view value) { only = value; });
  return only;
}

}  // namespace exampled
