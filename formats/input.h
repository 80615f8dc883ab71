// Buffered reading of a file, a pipe or bytes in memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "proto/descriptor.h"
#include "proto/status.h"

namespace exampled {

// Never waits for more bytes than were asked for, so what a pipe has delivered is seen at once.
// Only Open's errors name the file: the reader of a format adds the name and the place.
class Input {
 public:
  // Turns one stream of bytes into another, such as gzip into what it holds.
  class Decoder {
   public:
    virtual ~Decoder() = default;
    // Writes into `to`, which has room for at least kLeastRoom bytes, as soon as there is something
    // to write. Returns how many bytes that was, which is 0 only at the end.
    virtual StatusOr<size_t> Decode(Input& from, std::span<char> to) = 0;
  };

  static constexpr size_t kLeastRoom = 4096;

  // "-" is standard input.
  static StatusOr<Input> Open(const std::string& path);
  static Input FromBytes(std::string_view bytes, std::string name = "input");
  Input(Descriptor file, std::string name);

  // What has arrived and is not yet consumed. The bytes last until the next Fill or Skip.
  std::string_view buffered() const { return {buffer_.data() + begin_, end_ - begin_}; }

  // Waits until `bytes` are buffered. False if the data ends first; what there was is buffered.
  StatusOr<bool> Fill(size_t bytes) { return end_ - begin_ >= bytes ? true : Refill(bytes); }

  // Drops bytes from the front of buffered().
  void Consume(size_t bytes) { begin_ += bytes; }

  // Drops any number of bytes in constant memory. False if the data ends first.
  StatusOr<bool> Skip(uint64_t bytes);

  // Passes all that is not yet consumed through `decoder`. Offsets start again at 0.
  void DecodeWith(std::unique_ptr<Decoder> decoder);

  // For messages: the path made printable, or "standard input".
  const std::string& name() const { return name_; }
  // Bytes consumed, counted after decoding.
  uint64_t offset() const { return dropped_ + begin_; }
  // For progress: bytes consumed of the file itself, and its size when opened. A pipe has none.
  uint64_t raw_offset() const { return encoded_ ? encoded_->raw_offset() : offset(); }
  std::optional<uint64_t> raw_size() const { return encoded_ ? encoded_->raw_size() : size_; }

 private:
  explicit Input(std::string name) : name_(std::move(name)) {}

  StatusOr<bool> Refill(size_t bytes);
  void Grow(size_t bytes);
  StatusOr<size_t> ReadSome(std::span<char> to);

  std::string name_;
  Descriptor file_;
  std::optional<uint64_t> size_;
  std::unique_ptr<Input> encoded_;
  std::unique_ptr<Decoder> decoder_;
  std::vector<char> buffer_;
  size_t begin_ = 0;
  size_t end_ = 0;
  uint64_t dropped_ = 0;  // Bytes that came before the buffer's first.
  bool ended_ = false;
};

// A small file's content; "-" is standard input. Errors name the file.
StatusOr<std::string> ReadWholeFile(const std::string& path, size_t max_bytes);

}  // namespace exampled
