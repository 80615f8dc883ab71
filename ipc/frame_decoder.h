#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "base/status.h"

namespace exampled::ipc {

// A frame's body. Its bytes stay where they are when it is moved.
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

// Cuts a stream of bytes into length-prefixed frames. Knows no socket. Small frames pass through a
// buffer, and a large one is received straight into its own memory.
class FrameDecoder {
 public:
  FrameDecoder(size_t max_frame_bytes, size_t buffer_bytes)
      : max_frame_bytes_(max_frame_bytes), buffer_(buffer_bytes) {}

  // Where the next bytes should go. Not empty once Next() has run out of frames.
  std::span<char> Room();
  void Received(size_t bytes);

  // Absent until a whole frame is there. An oversized frame fails before any of it is allocated.
  StatusOr<std::optional<Frame>> Next();

  // The size of the frame that it is in the middle of.
  size_t held() const { return partial_ ? partial_->bytes().size() : 0; }
  // Frees that frame. Nothing may be received after this.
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
