#include <exampled/example_builder.h>

#include "base/wire_format.h"
#include "formats/example/feature_view.h"

namespace exampled {
namespace {

// Appends the start of a map entry. The caller must then append the `list_size` bytes of its list.
void StartEntry(std::string_view key, FeatureKind kind, size_t list_size, std::string& to) {
  const size_t feature_size = FieldSize(list_size);
  AppendFieldHeader(1, FieldSize(key.size()) + FieldSize(feature_size), to);
  AppendField(1, key, to);
  AppendFieldHeader(2, feature_size, to);
  AppendFieldHeader(static_cast<uint32_t>(kind), list_size, to);
}

// Appends the start of a map entry, up to its packed values. Like protobuf, it omits the packed
// field of an empty list.
void StartPackedEntry(std::string_view key, FeatureKind kind, size_t run_size, std::string& to) {
  StartEntry(key, kind, run_size == 0 ? 0 : FieldSize(run_size), to);
  if (run_size != 0) AppendFieldHeader(1, run_size, to);
}

template <typename Text>
void AppendBytesEntry(std::string_view key, std::span<const Text> values, std::string& to) {
  size_t size = 0;
  for (const Text& value : values) size += FieldSize(value.size());
  StartEntry(key, FeatureKind::kBytes, size, to);
  for (const Text& value : values) AppendField(1, value, to);
}

}  // namespace

ExampleBuilder& ExampleBuilder::Int64s(std::string_view key, std::span<const int64_t> values) {
  size_t size = 0;
  for (const int64_t value : values) size += VarintSize(value);
  StartPackedEntry(key, FeatureKind::kInt64, size, features_);
  features_.resize(features_.size() + size);
  char* to = features_.data() + features_.size() - size;
  for (const int64_t value : values) to = PutVarint(value, to);
  return *this;
}

ExampleBuilder& ExampleBuilder::Floats(std::string_view key, std::span<const float> values) {
  StartPackedEntry(key, FeatureKind::kFloat, values.size_bytes(), features_);
  features_.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
  return *this;
}

ExampleBuilder& ExampleBuilder::BytesList(std::string_view key,
                                          std::span<const std::string_view> values) {
  AppendBytesEntry(key, values, features_);
  return *this;
}

ExampleBuilder& ExampleBuilder::BytesList(std::string_view key,
                                          std::span<const std::string> values) {
  AppendBytesEntry(key, values, features_);
  return *this;
}

std::string ExampleBuilder::Build() const {
  std::string example;
  example.reserve(FieldSize(features_.size()));
  AppendField(1, features_, example);
  return example;
}

}  // namespace exampled
