// The tensors that a batch of parsed examples is made of.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace exampled {

// The types that an example can hold, with the numbers of tensorflow.DataType.
enum class DType : uint8_t { kFloat = 1, kString = 7, kInt64 = 9 };

// One tensor of a batch. It owns nothing, and lasts as long as the batch that it came from.
struct TensorView {
  // Returns the number of elements.
  size_t size() const {
    size_t count = 1;
    for (const int64_t dimension : shape) count *= dimension;
    return count;
  }

  // These return the elements in row-major order, or an empty span if the tensor has another dtype.
  std::span<const float> floats() const { return As<float>(DType::kFloat); }
  std::span<const int64_t> int64s() const { return As<int64_t>(DType::kInt64); }

  // Returns an element of a kString tensor. `index` must be below size().
  std::string_view string(size_t index) const {
    return data.substr(offsets[index], offsets[index + 1] - offsets[index]);
  }

  std::string_view name;
  DType dtype = DType::kFloat;
  std::span<const int64_t> shape;
  // Little-endian numbers, aligned for their type, or all the strings end to end.
  std::string_view data;
  // Only strings have offsets. String i is the part of `data` from offsets[i] to offsets[i + 1].
  std::span<const int64_t> offsets;

 private:
  template <typename T>
  std::span<const T> As(DType wanted) const {
    if (dtype != wanted) return {};
    return {reinterpret_cast<const T*>(data.data()), data.size() / sizeof(T)};
  }
};

}  // namespace exampled
