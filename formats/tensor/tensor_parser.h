// Parsing of examples into batches of tensors, as tf.io.parse_example does it.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <exampled/tensor.h>

#include "base/status.h"
#include "formats/tensor/schema.h"

namespace exampled {

// Builds one batch of tensors at a time from serialized examples. Once its buffers have grown to a
// batch's size, it allocates nothing. It is not thread-safe.
//
// TensorFlow refuses or truncates some encodings that protobuf allows, such as a list that is split
// over several fields. This class reads them as protobuf does.
class TensorParser {
 public:
  explicit TensorParser(Schema schema);
  TensorParser(TensorParser&&) noexcept;
  TensorParser& operator=(TensorParser&&) noexcept;
  ~TensorParser();

  // Copies a valid example's values into the next row. If the example does not fit the schema, the
  // batch is unchanged, and the caller puts a subject such as "record 412" in front of the error.
  Status Add(std::string_view example);

  size_t rows() const;
  // Returns the size of all the tensors' data and offsets. The parser sets no limit, so the caller
  // must. A row adds at most FixedRowBytes(), plus 24 bytes for each byte of its example.
  size_t bytes() const;

  // Returns the tensors in the schema's order: one for a fixed-length feature, and the indices,
  // values and dense shape for any other. They are valid until the next Add or Clear.
  std::span<const TensorView> tensors();

  // Starts the next batch, and keeps the memory.
  void Clear();
  // Starts the next batch, and frees the memory.
  void Shrink();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Appends {"token":T,"tensors":{NAME:{"dtype":"DT_INT64","shape":[...],"values":[flat]}}}, with no
// line break.
void AppendTensorsJson(std::string_view token, std::span<const TensorView> tensors,
                       std::string& to);

}  // namespace exampled
