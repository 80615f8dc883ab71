// Decoding of the numbers in an event's tensor.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "exampled/proto/event.pb.h"

namespace exampled {

using TensorNumber = std::variant<float, double, int64_t, uint64_t, bool>;

// Returns the numbers that the tensor stores, which may be fewer than its shape calls for. Returns
// nothing for strings, for dtypes such as complex numbers, and for content that ends within an
// element.
std::optional<std::vector<TensorNumber>> NumbersOf(const tf::Summary::Tensor& tensor);

}  // namespace exampled
