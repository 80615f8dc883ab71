// A reader of serialized tensorflow.Example messages.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

namespace exampled {

// Reads the features of a serialized tensorflow.Example, with neither TensorFlow nor protobuf's
// headers:
//
//   absl::StatusOr<ExampleView> example = ExampleView::Parse(bytes);
//   if (!example.ok()) return example.status();
//   absl::StatusOr<int64_t> label = example->Int64("label");
//
// The view, and the string_views that it returns, point into the bytes and last as long as they
// do. Each lookup walks the example.
class ExampleView {
 public:
  // Fails if the bytes are not a valid example.
  static absl::StatusOr<ExampleView> Parse(std::string_view example);
  // A temporary string would be gone before the view is used.
  template <std::same_as<std::string> Temporary>
  static void Parse(Temporary&& example) = delete;

  // Returns the keys, sorted and without duplicates.
  std::vector<std::string_view> Keys() const;
  bool Has(std::string_view key) const;

  // These return a feature's values. They fail with NotFound if it is missing, and InvalidArgument
  // if it is of another kind. A feature with no kind reads as an empty list of any kind.
  absl::StatusOr<std::vector<int64_t>> Int64s(std::string_view key) const;
  absl::StatusOr<std::vector<float>> Floats(std::string_view key) const;
  absl::StatusOr<std::vector<std::string_view>> BytesList(std::string_view key) const;

  // These return a feature's only value, and also fail with InvalidArgument if it has 0 or several.
  absl::StatusOr<int64_t> Int64(std::string_view key) const;
  absl::StatusOr<float> Float(std::string_view key) const;
  absl::StatusOr<std::string_view> Bytes(std::string_view key) const;

 private:
  explicit ExampleView(std::string_view example) : example_(example) {}

  std::string_view example_;
};

}  // namespace exampled
