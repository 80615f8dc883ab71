// Buffered writing to a file or a pipe, plain or compressed.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "formats/compression.h"
#include "proto/status.h"

namespace exampled {

// The first error sticks: every later call returns it. Errors name the destination.
class Output {
 public:
  // `fd` stays the caller's, who may sync it after Close. `name` is for messages.
  Output(int fd, std::string name, Compression compression = Compression::kNone);
  Output(Output&&) noexcept;
  Output& operator=(Output&&) noexcept;
  // Drops whatever was not flushed, since an error could not be reported from here.
  ~Output();

  Status Write(std::string_view bytes);

  // Hands everything written so far to the kernel, in a form that a reader can decompress.
  Status Flush();

  // Flushes, and ends the compressed stream. Nothing can be written afterwards.
  Status Close();

  // Whether the error, kCancelled, is that the pipe's reader has left, as `head` does. A process
  // lives to see this only if it ignores SIGPIPE.
  bool broken_pipe() const { return broken_pipe_; }

 private:
  class Deflater;
  enum class Then : uint8_t { kContinue, kFlush, kFinish };

  Status Drain(Then then);
  Status Encode(std::string_view bytes, Then then);
  Status WriteAll(std::string_view bytes);

  int fd_;
  std::string name_;
  std::unique_ptr<Deflater> deflater_;
  std::string buffer_;
  Status status_;
  bool broken_pipe_ = false;
};

}  // namespace exampled
