// TensorFlow's dtypes, shapes and constants, as schemas and models describe them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <exampled/tensor.h>

#include "formats/feature_view.h"

namespace exampled {

// "DT_FLOAT", for any number of tensorflow.DataType.
std::string DTypeName(int dtype);
// "float32", as Python has it after "tf.".
std::string PythonDTypeName(int dtype);

// The dtype that a feature of this kind is parsed into. Not for kNone.
DType DTypeOf(FeatureKind kind);
// The reverse: kNone for all but the three dtypes that an example holds.
FeatureKind ExactKind(int dtype);
// The kind that can be cast to this dtype: float for floats of any width, and int64 for integers
// and booleans. kNone for resources, variants and complex numbers.
FeatureKind NearestKind(int dtype);

// Absent if the rank is unknown. An unknown dimension is -1.
using Shape = std::optional<std::vector<int64_t>>;

// "[2, 3]"
std::string ShapeText(std::span<const int64_t> dimensions);

// The product of dimensions that are not negative, or SIZE_MAX if that overflows.
inline size_t ElementCount(std::span<const int64_t> dimensions) {
  size_t count = 1;
  for (const int64_t dimension : dimensions) {
    if (__builtin_mul_overflow(count, dimension, &count)) return SIZE_MAX;
  }
  return count;
}

// A constant's elements, in the one list that fits its dtype.
struct TensorValues {
  size_t size() const { return floats.size() + int64s.size() + strings.size(); }

  std::vector<float> floats;
  std::vector<int64_t> int64s;
  std::vector<std::string> strings;
};

// One 0, or one empty string.
TensorValues ZeroOf(FeatureKind kind);

namespace tf {
class TensorProto;
class TensorShapeProto;
}  // namespace tf

Shape ShapeFromProto(const tf::TensorShapeProto& shape);

// The values that are written out, which may be fewer than the shape has. Absent unless they are
// whole values of this kind.
std::optional<TensorValues> ValuesFromProto(const tf::TensorProto& tensor, FeatureKind kind);

}  // namespace exampled
