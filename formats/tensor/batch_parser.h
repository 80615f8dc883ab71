// The interface for turning examples into batches of tensors.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include <exampled/tensor.h>

#include "base/status.h"

namespace exampled {

// Builds one batch of tensors at a time from serialized examples. It is not thread-safe.
class BatchParser {
 public:
  virtual ~BatchParser() = default;

  // Copies a valid example's values into the next row. If the example does not fit, the batch is
  // unchanged, and the caller puts a subject such as "record 412" in front of the error.
  virtual Status Add(std::string_view example) = 0;

  virtual size_t rows() const = 0;
  // Returns the size of all the tensors' data and offsets. The parser sets no limit, so the caller
  // must, before it asks for the tensors.
  virtual size_t bytes() const = 0;

  // Returns the batch's tensors, which are valid until the next Add or Clear.
  virtual std::span<const TensorView> tensors() = 0;

  // Starts the next batch, and may keep the memory.
  virtual void Clear() = 0;
  // Starts the next batch, and frees the memory.
  virtual void Shrink() = 0;
};

}  // namespace exampled
