// A builder of serialized tensorflow.Example messages.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace exampled {

// Builds a serialized tensorflow.Example, with neither TensorFlow nor protobuf's headers:
//
//   std::string example =
//       ExampleBuilder().Int64("label", 3).Floats("xy", {0.5f, 1.f}).Bytes("text", "hi").Build();
//
// Values are copied at once, and features keep their order. Where a key is given twice, readers
// see the later feature. An example that is too large, or has a key that is not UTF-8, is refused
// when it is appended.
class ExampleBuilder {
 public:
  ExampleBuilder& Int64(std::string_view key, int64_t value) { return Int64s(key, {value}); }
  ExampleBuilder& Int64s(std::string_view key, std::span<const int64_t> values);
  ExampleBuilder& Int64s(std::string_view key, std::initializer_list<int64_t> values) {
    return Int64s(key, std::span(values.begin(), values.size()));
  }

  ExampleBuilder& Float(std::string_view key, float value) { return Floats(key, {value}); }
  ExampleBuilder& Floats(std::string_view key, std::span<const float> values);
  ExampleBuilder& Floats(std::string_view key, std::initializer_list<float> values) {
    return Floats(key, std::span(values.begin(), values.size()));
  }

  ExampleBuilder& Bytes(std::string_view key, std::string_view value) {
    return BytesList(key, {value});
  }
  ExampleBuilder& BytesList(std::string_view key, std::span<const std::string_view> values);
  ExampleBuilder& BytesList(std::string_view key, std::span<const std::string> values);
  ExampleBuilder& BytesList(std::string_view key, std::initializer_list<std::string_view> values) {
    return BytesList(key, std::span(values.begin(), values.size()));
  }

  // Adds a typed array, whose dtype and shape are in the collection's schema. `elements` is a
  // vector, array or span of that dtype, in row-major order.
  template <typename Elements>
  ExampleBuilder& Array(std::string_view key, const Elements& elements) {
    const std::span view(elements);
    static_assert(std::is_trivially_copyable_v<typename decltype(view)::value_type>);
    return Bytes(key, {reinterpret_cast<const char*>(view.data()), view.size_bytes()});
  }

  // These add a feature list, which makes the example a tensorflow.SequenceExample. Each step takes
  // the next `step_size` values, and the last takes what is left.
  ExampleBuilder& Int64Sequence(std::string_view key, std::span<const int64_t> values,
                                size_t step_size = 1);
  ExampleBuilder& FloatSequence(std::string_view key, std::span<const float> values,
                                size_t step_size = 1);
  ExampleBuilder& BytesSequence(std::string_view key, std::span<const std::string> values,
                                size_t step_size = 1);

  // The example with the features given so far.
  std::string Build() const;

  // Forgets the features and keeps the memory, for the next example.
  void Clear() {
    features_.clear();
    feature_lists_.clear();
  }

 private:
  std::string features_;
  std::string feature_lists_;
};

}  // namespace exampled
