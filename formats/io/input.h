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

#include "base/descriptor.h"
#include "base/status.h"

namespace exampled {

// A buffered source of bytes. It never waits for more bytes than were asked for, so data from a
// pipe is seen as soon as it arrives.
//
// Only Open's errors name the file. For other errors, the caller adds the name and the location.
class Input {
 public:
  // A transformation of the byte stream, such as decompression or a change of encoding.
  class Decoder {
   public:
    virtual ~Decoder() = default;
    // Decodes bytes from `from` into `to`, which has room for at least kMinFreeBytes bytes. It
    // returns as soon as it has written any, with their number. It returns 0 only at the end.
    virtual StatusOr<size_t> Decode(Input& from, std::span<char> to) = 0;
  };

  static constexpr size_t kMinFreeBytes = 4096;

  // Opens a file. The path "-" means standard input.
  static StatusOr<Input> Open(const std::string& path);
  static Input FromBytes(std::string_view bytes, std::string name = "input");
  Input(Descriptor file, std::string name);

  // Returns the bytes that have arrived and are not consumed, valid until the next Fill or Skip.
  std::string_view buffered() const { return {buffer_.data() + begin_, end_ - begin_}; }

  // Waits until `bytes` are buffered. Returns false if the data ends first, with the rest buffered.
  StatusOr<bool> Fill(size_t bytes) { return end_ - begin_ >= bytes ? true : Refill(bytes); }

  // Drops bytes from the front of buffered().
  void Consume(size_t bytes) { begin_ += bytes; }

  // Drops any number of bytes in constant memory. Returns false if the data ends first.
  StatusOr<bool> Skip(uint64_t bytes);
  // Buffers all of an input that nothing has been taken from, unless it has over `max_bytes`.
  StatusOr<std::string_view> ReadWhole(size_t max_bytes);

  // Passes all that is not yet consumed through `decoder`. Offsets start again at 0.
  void DecodeWith(std::unique_ptr<Decoder> decoder);

  // Returns the name to use in messages: the path in printable form, or "standard input".
  const std::string& name() const { return name_; }
  bool is_decoded() const { return decoder_ != nullptr; }
  // Returns how many decoded bytes have been consumed.
  uint64_t offset() const { return dropped_ + begin_; }
  // These are for progress reports: how much of the undecoded file has been consumed, and its size
  // when it was opened. A pipe has no size.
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

// Reads a file of at most `max_bytes`. The path "-" means standard input. Errors name the file.
StatusOr<std::string> ReadWholeFile(const std::string& path, size_t max_bytes);

}  // namespace exampled
