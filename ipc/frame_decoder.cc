#include "ipc/frame_decoder.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/bytes.h"
#include "base/text.h"
#include "ipc/frames.h"

namespace exampled::ipc {

std::span<char> FrameDecoder::ReceiveBuffer() {
  if (partial_) return partial_->span().subspan(filled_);
  char* const data = buffer_.span().data();
  std::memmove(data, data + begin_, end_ - begin_);
  end_ -= std::exchange(begin_, 0);
  return buffer_.span().subspan(end_);
}

void FrameDecoder::Received(size_t bytes) { (partial_ ? filled_ : end_) += bytes; }

size_t FrameDecoder::next_allocation() const {
  if (partial_ || end_ - begin_ < kFrameHeaderBytes) return 0;
  const size_t size = Load<uint32_t>(buffer_.bytes().data() + begin_);
  return size <= max_frame_bytes_ ? size : 0;
}

StatusOr<std::optional<Frame>> FrameDecoder::Next() {
  if (!partial_) {
    if (end_ - begin_ < kFrameHeaderBytes) return std::nullopt;
    const char* const header = buffer_.bytes().data() + begin_;
    const size_t size = Load<uint32_t>(header);
    if (size > max_frame_bytes_) {
      return InvalidArgument("a frame claims {} bytes; the limit is {}. Is this the right socket?",
                             Commas(size), Commas(max_frame_bytes_));
    }
    filled_ = std::min(size, end_ - begin_ - kFrameHeaderBytes);
    std::memcpy(partial_.emplace(size).span().data(), header + kFrameHeaderBytes, filled_);
    begin_ += kFrameHeaderBytes + filled_;
  }
  if (filled_ < partial_->bytes().size()) return std::nullopt;
  return std::exchange(partial_, std::nullopt);
}

}  // namespace exampled::ipc
