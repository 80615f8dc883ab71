// The numbers in a summary's tensor.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "exampled/proto/event.pb.h"

namespace exampled {

using TensorNumber = std::variant<float, double, int64_t, uint64_t, bool>;

// Those that are written out, which may be fewer than the shape has. Absent for strings, for dtypes
// such as complex numbers, and for content that is not a whole number of elements.
std::optional<std::vector<TensorNumber>> NumbersOf(const tf::Summary::Tensor& tensor);

}  // namespace exampled
