// The tensors that a batch of parsed examples is made of.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

namespace exampled {

// The types that an example can hold, with the numbers of tensorflow.DataType. The tensor of a
// typed array may have another of those numbers: see DTypeFor. Float16 is 19, complex64 is 8, and
// complex128 is 18.
enum class DType : uint8_t { kFloat = 1, kString = 7, kInt64 = 9 };

// Returns the dtype of a tensor whose elements are of type T.
template <typename T>
requires std::is_arithmetic_v<T> &&(sizeof(T) <= 8) constexpr DType DTypeFor() {
  // These are indexed by the size of an integer.
  constexpr uint8_t kSigned[] = {0, 6, 5, 0, 3, 0, 0, 0, 9};
  constexpr uint8_t kUnsigned[] = {0, 4, 17, 0, 22, 0, 0, 0, 23};
  if (std::is_same_v<T, bool>) return DType{10};
  if (std::is_floating_point_v<T>) return sizeof(T) == sizeof(float) ? DType::kFloat : DType{2};
  return DType{std::is_signed_v<T> ? kSigned[sizeof(T)] : kUnsigned[sizeof(T)]};
}

// One tensor of a batch. It owns nothing, and lasts as long as the batch that it came from.
struct TensorView {
  // Returns the number of elements.
  size_t size() const {
    size_t count = 1;
    for (const int64_t dimension : shape) count *= dimension;
    return count;
  }

  // These return the elements in row-major order, or an empty span if the tensor has another dtype.
  template <typename T>
  std::span<const T> elements() const {
    if (dtype != DTypeFor<T>()) return {};
    return {reinterpret_cast<const T*>(data.data()), data.size() / sizeof(T)};
  }
  std::span<const float> floats() const { return elements<float>(); }
  std::span<const int64_t> int64s() const { return elements<int64_t>(); }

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
};

}  // namespace exampled
