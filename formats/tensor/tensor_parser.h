// Parsing of examples into batches of tensors, as tf.io.parse_example and
// tf.io.parse_sequence_example do it.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <exampled/tensor.h>

#include "base/status.h"
#include "formats/tensor/batch_parser.h"
#include "formats/tensor/schema.h"

namespace exampled {

// A BatchParser that follows a schema. Once its buffers have grown to a batch's size, it allocates
// nothing.
//
// TensorFlow refuses or truncates some encodings that protobuf allows, such as a list that is split
// over several fields. This class reads them as protobuf does.
class TensorParser final : public BatchParser {
 public:
  // Without `typed_arrays`, the schema's arrays are checked, but stay strings.
  explicit TensorParser(Schema schema, bool typed_arrays = true);
  TensorParser(TensorParser&&) noexcept;
  TensorParser& operator=(TensorParser&&) noexcept;
  ~TensorParser() override;

  // A row adds at most FixedRowBytes(), plus 32 bytes for each byte of its example, plus the
  // padding of feature lists.
  Status Add(std::string_view example) override;
  size_t rows() const override;
  size_t bytes() const override;
  // The tensors are in the schema's order: one for a fixed-length feature, and the indices, values
  // and dense shape for any other. A feature list's lengths follow its other tensors.
  std::span<const TensorView> tensors() override;
  void Clear() override;
  void Shrink() override;

  // Takes the batch back to when rows() and bytes() had these values. The schema must have no
  // feature lists.
  void Truncate(size_t rows, size_t bytes);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Appends {"token":T,"tensors":{NAME:{"dtype":"DT_INT64","shape":[...],"values":[flat]}}}, with no
// line break.
void AppendTensorsJson(std::string_view token, std::span<const TensorView> tensors,
                       std::string& to);

}  // namespace exampled
