#include "daemon/handlers/tensor_frames.h"

#include <exampled/limits.h>

#include "base/bytes.h"
#include "base/text.h"
#include "exampled/proto/protocol.pb.h"
#include "ipc/frames.h"

namespace exampled::daemon {

size_t TensorFrames::AddPiece(std::string_view bytes) {
  constexpr size_t kAlignment = 64;
  const size_t begin = (size_ + kAlignment - 1) / kAlignment * kAlignment;
  size_ = begin + bytes.size();
  return pieces_.emplace_back(begin, bytes).first;
}

void TensorFrames::Add(std::span<const TensorView> tensors, uint32_t window_length) {
  for (const TensorView& view : tensors) {
    wire::Tensor& tensor = *reply_.mutable_tensors()->add_tensors();
    tensor.set_name(view.name.data(), view.name.size());
    tensor.set_dtype(static_cast<int32_t>(view.dtype));
    if (window_length != 0) tensor.add_shape(view.shape.front() / window_length);
    tensor.mutable_shape()->Add(view.shape.begin(), view.shape.end());
    if (window_length != 0) tensor.set_shape(1, window_length);
    tensor.set_data_begin(AddPiece(view.data));
    tensor.set_data_size(view.data.size());
    if (view.dtype != DType::kString) continue;
    tensor.set_offsets_begin(
        AddPiece({reinterpret_cast<const char*>(view.offsets.data()), view.offsets.size_bytes()}));
  }
}

void TensorFrames::AppendTo(std::string& frames) const {
  frames += EncodeFrame(reply_);
  AppendFixed(static_cast<uint32_t>(size_), frames);
  const size_t start = frames.size();
  frames.reserve(start + size_);
  for (const auto& [begin, bytes] : pieces_)
    frames.append(start + begin - frames.size(), 0).append(bytes);
}

Status TensorsTooLarge(std::string_view what, const MemoryLimits& limits) {
  return InvalidArgument("the tensors of {} would pass {}; ask for smaller batches{}", what,
                         ByteSize(limits.tensor_batch_bytes),
                         limits.tensor_batch_bytes < kMaxTensorBatchBytes
                             ? ", or raise the daemon's max_daemon_memory"
                             : "");
}

}  // namespace exampled::daemon
