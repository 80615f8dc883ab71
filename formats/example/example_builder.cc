#include <algorithm>

#include <exampled/example_builder.h>

#include "formats/example/feature_encoding.h"

namespace exampled {
namespace {

// For each type of value, these give its kind, the size of a run of values, and that run.

template <typename T>
constexpr FeatureKind kKindOf = std::is_same_v<T, int64_t> ? FeatureKind::kInt64
                                : std::is_same_v<T, float> ? FeatureKind::kFloat
                                                           : FeatureKind::kBytes;

size_t RunBytes(std::span<const int64_t> values) {
  size_t size = 0;
  for (const int64_t value : values) size += VarintSize(value);
  return size;
}

size_t RunBytes(std::span<const float> values) { return values.size_bytes(); }

template <typename Text>
size_t RunBytes(std::span<const Text> values) {
  size_t size = 0;
  for (const Text& value : values) size += FieldSize(value.size());
  return size;
}

void AppendRun(std::span<const int64_t> values, size_t size, std::string& to) {
  to.resize(to.size() + size);
  char* at = to.data() + to.size() - size;
  for (const int64_t value : values) at = PutVarint(value, at);
}

void AppendRun(std::span<const float> values, size_t size, std::string& to) {
  to.append(reinterpret_cast<const char*>(values.data()), size);
}

template <typename Text>
void AppendRun(std::span<const Text> values, size_t /*size*/, std::string& to) {
  for (const Text& value : values) AppendField(1, value, to);
}

template <typename T>
void AppendFeature(std::string_view key, std::span<const T> values, std::string& to) {
  const size_t size = RunBytes(values);
  AppendEntryStart(key, kKindOf<T>, size, to);
  AppendRun(values, size, to);
}

template <typename T>
void AppendFeatureList(std::string_view key, std::span<const T> values, size_t step_size,
                       std::string& to) {
  std::string steps;
  while (!values.empty()) {
    const std::span<const T> step = values.first(std::clamp<size_t>(step_size, 1, values.size()));
    const size_t size = RunBytes(step);
    AppendStepStart(kKindOf<T>, size, steps);
    AppendRun(step, size, steps);
    values = values.subspan(step.size());
  }
  AppendMapEntry(key, steps, to);
}

}  // namespace

ExampleBuilder& ExampleBuilder::Int64s(std::string_view key, std::span<const int64_t> values) {
  AppendFeature(key, values, features_);
  return *this;
}

ExampleBuilder& ExampleBuilder::Floats(std::string_view key, std::span<const float> values) {
  AppendFeature(key, values, features_);
  return *this;
}

ExampleBuilder& ExampleBuilder::BytesList(std::string_view key,
                                          std::span<const std::string_view> values) {
  AppendFeature(key, values, features_);
  return *this;
}

ExampleBuilder& ExampleBuilder::BytesList(std::string_view key,
                                          std::span<const std::string> values) {
  AppendFeature(key, values, features_);
  return *this;
}

ExampleBuilder& ExampleBuilder::Int64Sequence(std::string_view key, std::span<const int64_t> values,
                                              size_t step_size) {
  AppendFeatureList(key, values, step_size, feature_lists_);
  return *this;
}

ExampleBuilder& ExampleBuilder::FloatSequence(std::string_view key, std::span<const float> values,
                                              size_t step_size) {
  AppendFeatureList(key, values, step_size, feature_lists_);
  return *this;
}

ExampleBuilder& ExampleBuilder::BytesSequence(std::string_view key,
                                              std::span<const std::string> values,
                                              size_t step_size) {
  AppendFeatureList(key, values, step_size, feature_lists_);
  return *this;
}

std::string ExampleBuilder::Build() const {
  std::string example;
  example.reserve(FieldSize(features_.size()));
  AppendField(1, features_, example);
  if (!feature_lists_.empty()) AppendField(2, feature_lists_, example);
  return example;
}

}  // namespace exampled
