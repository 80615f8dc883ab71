// Turning examples into batches of tensors, as tf.io.parse_example does.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <exampled/tensor.h>

#include "formats/schema.h"
#include "proto/status.h"

namespace exampled {

// Builds one batch at a time. Once its buffers have grown to a batch's size it allocates nothing.
// Not thread-safe.
//
// Where TensorFlow refuses or cuts short a layout that protobuf allows, such as a list in several
// runs, this sees what protobuf's parser sees.
class TensorParser {
 public:
  explicit TensorParser(Schema schema);
  TensorParser(TensorParser&&) noexcept;
  TensorParser& operator=(TensorParser&&) noexcept;
  ~TensorParser();

  // Copies a valid example's values into the next row. If it does not fit, the batch stays as it
  // was, and the message follows a subject, as in "record 412 " + message.
  Status Add(std::string_view example);

  size_t rows() const;
  // Of all the tensors' data and offsets. A row adds at most FixedRowBytes(), and 24 for each byte
  // of its example; it is for the caller to stop in time.
  size_t bytes() const;

  // In the schema's order: one for a fixed-length feature, and the indices, values and dense shape
  // for any other. They last until the next Add or Clear.
  std::span<const TensorView> tensors();

  // Starts the next batch, and keeps the memory.
  void Clear();
  // The same, but frees it.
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
