#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "base/status.h"

namespace exampled::ipc {

// A buffer that owns a frame's body. Views of its bytes stay valid when the Frame is moved.
class Frame {
 public:
  Frame() = default;
  explicit Frame(size_t size) : data_(new char[size]), size_(size) {}

  std::string_view bytes() const { return {data_.get(), size_}; }
  std::span<char> span() { return {data_.get(), size_}; }

 private:
  std::unique_ptr<char[]> data_;
  size_t size_ = 0;
};

// A decoder that splits a byte stream into length-prefixed frames. It does no I/O itself. Small
// frames pass through a buffer, and a large one is received directly into its own memory.
class FrameDecoder {
 public:
  FrameDecoder(size_t max_frame_bytes, size_t buffer_bytes)
      : max_frame_bytes_(max_frame_bytes), buffer_(buffer_bytes) {}

  // Returns the buffer into which the next bytes should be read; call Received() afterwards. It is
  // never empty once Next() has run out of frames.
  std::span<char> ReceiveBuffer();
  void Received(size_t bytes);

  // Returns the next frame, or nothing if it is still incomplete. An oversized frame fails before
  // any memory is allocated for it.
  StatusOr<std::optional<Frame>> Next();

  // Returns how many bytes Next() is about to allocate for a new frame, or 0.
  size_t next_allocation() const;
  // Frees the partly received frame. Nothing may be received after this.
  void Abandon() { partial_.reset(); }

 private:
  size_t max_frame_bytes_;
  Frame buffer_;
  size_t begin_ = 0;
  size_t end_ = 0;
  std::optional<Frame> partial_;
  size_t filled_ = 0;
};

}  // namespace exampled::ipc
