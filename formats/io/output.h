// Buffered writing to a file or a pipe, plain or compressed.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/status.h"
#include "formats/io/compression.h"

namespace exampled {

// A buffered writer to a file descriptor. After an error, every later call returns that same error.
// Errors name the destination.
class Output {
 public:
  // The caller still owns `fd`, and may sync it after Close. `name` is used in messages.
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

  // Returns whether writing failed, with kCancelled, because the pipe's reader closed it, as `head`
  // does. The process must ignore SIGPIPE in order to see this.
  bool broken_pipe() const { return broken_pipe_; }

 private:
  class Deflater;
  enum class FlushMode : uint8_t { kContinue, kFlush, kFinish };

  Status Drain(FlushMode flush);
  Status Encode(std::string_view bytes, FlushMode flush);
  Status WriteAll(std::string_view bytes);

  int fd_;
  std::string name_;
  std::unique_ptr<Deflater> deflater_;
  std::string buffer_;
  Status status_;
  bool broken_pipe_ = false;
};

}  // namespace exampled
