#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <exampled/tensor.h>

#include "base/message_declarations.h"
#include "base/status.h"
#include "daemon/runtime/memory_limits.h"

namespace exampled::daemon {

// An encoder of the two frames that make one TensorBatch: the reply, and its buffer.
class TensorFrames {
 public:
  // The caller sets the other fields of `reply`.
  explicit TensorFrames(wire::Reply& reply) : reply_(reply) {}

  // The tensors must last until AppendTo. Unless `window_length` is 0, their rows are regrouped
  // into windows of that many.
  void Add(std::span<const TensorView> tensors, uint32_t window_length = 0);
  void AppendTo(std::string& frames) const;

 private:
  // Returns where the bytes will start in the buffer.
  size_t AddPiece(std::string_view bytes);

  wire::Reply& reply_;
  std::vector<std::pair<size_t, std::string_view>> pieces_;
  size_t size_ = 0;
};

// Returns the error for a batch that is larger than `limits` allow. `what` is as in "256 records".
Status TensorsTooLarge(std::string_view what, const MemoryLimits& limits);

}  // namespace exampled::daemon
