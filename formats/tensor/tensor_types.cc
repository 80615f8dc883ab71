#include "formats/tensor/tensor_types.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include "exampled/proto/tensor.pb.h"

namespace exampled {
namespace {

constexpr int kReference = 100;

int WithoutReference(int dtype) { return dtype > kReference ? dtype - kReference : dtype; }

template <typename T>
bool ReadNumbers(std::string_view content, std::vector<T>& to) {
  for (; content.size() >= sizeof(T); content.remove_prefix(sizeof(T))) {
    to.push_back(Load<T>(content.data()));
  }
  return content.empty();
}

// The content holds all the strings' lengths as varints, followed by all their bytes.
bool ReadStrings(std::string_view content, std::vector<std::string>& to) {
  std::vector<uint64_t> sizes;
  uint64_t total = 0;
  while (total < content.size()) {
    uint64_t size = 0;
    if (!TakeVarint(content, size) || size > content.size()) return false;
    total += sizes.emplace_back(size);
  }
  if (total != content.size()) return false;
  for (const uint64_t size : sizes) {
    to.emplace_back(content.substr(0, size));
    content.remove_prefix(size);
  }
  return true;
}

}  // namespace

std::string DTypeName(int dtype) {
  const int plain = WithoutReference(dtype);
  if (!tf::DataType_IsValid(plain)) return fmt::format("DT_{}", dtype);
  return tf::DataType_Name(plain) + (plain == dtype ? "" : "_REF");
}

std::string PythonDTypeName(int dtype) {
  const int plain = WithoutReference(dtype);
  const std::string name = plain == tf::DT_HALF     ? "float16"
                           : plain == tf::DT_FLOAT  ? "float32"
                           : plain == tf::DT_DOUBLE ? "float64"
                                                    : DTypeName(plain).substr(3);
  return absl::AsciiStrToLower(name) + (plain == dtype ? "" : "_ref");
}

DType DTypeOf(FeatureKind kind) {
  return kind == FeatureKind::kFloat   ? DType::kFloat
         : kind == FeatureKind::kInt64 ? DType::kInt64
                                       : DType::kString;
}

FeatureKind ExactKind(int dtype) {
  return dtype == tf::DT_FLOAT    ? FeatureKind::kFloat
         : dtype == tf::DT_INT64  ? FeatureKind::kInt64
         : dtype == tf::DT_STRING ? FeatureKind::kBytes
                                  : FeatureKind::kNone;
}

FeatureKind NearestKind(int dtype) {
  const std::string name = PythonDTypeName(WithoutReference(dtype));
  if (name.find("float") != std::string::npos) return FeatureKind::kFloat;
  if (name.find("int") != std::string::npos || name == "bool") return FeatureKind::kInt64;
  return name == "string" ? FeatureKind::kBytes : FeatureKind::kNone;
}

std::string ShapeText(std::span<const int64_t> dimensions) {
  return "[" + absl::StrJoin(dimensions, ", ") + "]";
}

TensorValues ZeroOf(FeatureKind kind) {
  if (kind == FeatureKind::kFloat) return {.floats = {0}};
  if (kind == FeatureKind::kInt64) return {.int64s = {0}};
  return {.strings = {""}};
}

Shape ShapeFromProto(const tf::TensorShapeProto& shape) {
  if (shape.unknown_rank()) return std::nullopt;
  std::vector<int64_t> dimensions;
  for (const auto& dimension : shape.dim()) dimensions.push_back(dimension.size());
  return dimensions;
}

std::optional<TensorValues> ValuesFromProto(const tf::TensorProto& tensor, FeatureKind kind) {
  TensorValues values;
  if (const std::string& content = tensor.tensor_content(); !content.empty()) {
    const bool whole = kind == FeatureKind::kFloat   ? ReadNumbers(content, values.floats)
                       : kind == FeatureKind::kInt64 ? ReadNumbers(content, values.int64s)
                                                     : ReadStrings(content, values.strings);
    return whole ? std::optional(std::move(values)) : std::nullopt;
  }
  if (kind == FeatureKind::kFloat) {
    values.floats.assign(tensor.float_val().begin(), tensor.float_val().end());
  } else if (kind == FeatureKind::kInt64) {
    values.int64s.assign(tensor.int64_val().begin(), tensor.int64_val().end());
  } else {
    values.strings.assign(tensor.string_val().begin(), tensor.string_val().end());
  }
  const size_t listed = tensor.float_val_size() + tensor.double_val_size() + tensor.int_val_size() +
                        tensor.string_val_size() + tensor.int64_val_size() + tensor.bool_val_size();
  return listed == values.size() ? std::optional(std::move(values)) : std::nullopt;
}

}  // namespace exampled
