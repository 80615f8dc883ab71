// TensorFlow's dtypes, shapes and constants, as schemas and models describe them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <exampled/tensor.h>

#include "formats/example/feature_view.h"

namespace exampled {

// Returns a name like "DT_FLOAT" for any number of tensorflow.DataType.
std::string DTypeName(int dtype);
// Returns a name like "float32", which is what follows "tf." in Python.
std::string PythonDTypeName(int dtype);

// Returns the dtype that a feature of this kind is parsed into. The kind must not be kNone.
DType DTypeOf(FeatureKind kind);
// The inverse of DTypeOf. Returns kNone for all but the three dtypes that an example can hold.
FeatureKind ExactKind(int dtype);
// Returns the kind that can be cast to this dtype: float for floats of any width, int64 for
// integers and booleans, and kNone for resources, variants and complex numbers.
FeatureKind NearestKind(int dtype);

// A tensor's dimensions, or nothing if its rank is unknown. An unknown dimension is -1.
using Shape = std::optional<std::vector<int64_t>>;

// Returns text like "[2, 3]".
std::string ShapeText(std::span<const int64_t> dimensions);

// Returns the product of the dimensions, which must not be negative, or SIZE_MAX on overflow.
inline size_t ElementCount(std::span<const int64_t> dimensions) {
  size_t count = 1;
  for (const int64_t dimension : dimensions) {
    if (__builtin_mul_overflow(count, dimension, &count)) return SIZE_MAX;
  }
  return count;
}

inline TensorView Int64Tensor(std::string_view name, std::span<const int64_t> shape,
                              std::span<const int64_t> values) {
  return {.name = name,
          .dtype = DType::kInt64,
          .shape = shape,
          .data = {reinterpret_cast<const char*>(values.data()), values.size_bytes()}};
}

// The elements of a constant tensor. Only the list for its dtype is used.
struct TensorValues {
  size_t size() const { return floats.size() + int64s.size() + strings.size(); }

  std::vector<float> floats;
  std::vector<int64_t> int64s;
  std::vector<std::string> strings;
};

// Returns a single 0, or a single empty string.
TensorValues ZeroOf(FeatureKind kind);

namespace tf {
class TensorProto;
class TensorShapeProto;
}  // namespace tf

Shape ShapeFromProto(const tf::TensorShapeProto& shape);

// Returns the values that the tensor stores, which may be fewer than its shape calls for. Returns
// nothing if they are of another kind, or end within a value.
std::optional<TensorValues> ValuesFromProto(const tf::TensorProto& tensor, FeatureKind kind);

}  // namespace exampled
