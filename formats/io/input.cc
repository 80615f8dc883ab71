#include "formats/io/input.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/text.h"

namespace exampled {
namespace {

// This is large enough to make system calls rare, and small enough to stay in the CPU's cache.
constexpr size_t kBufferBytes = 256 << 10;

}  // namespace

StatusOr<Input> Input::Open(const std::string& path) {
  const bool standard = path == "-";
  std::string name = standard ? "standard input" : Printable(path);
  Descriptor file(standard ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                           : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  struct stat about = {};
  if (!file || ::fstat(file.get(), &about) != 0) return SystemError(errno, name);
  if (S_ISDIR(about.st_mode)) return InvalidArgument("{} is a folder; name the files in it", name);
  Input input(std::move(file), std::move(name));
  if (S_ISREG(about.st_mode)) input.size_ = about.st_size;
  return input;
}

Input Input::FromBytes(std::string_view bytes, std::string name) {
  Input input(std::move(name));
  input.buffer_.assign(bytes.begin(), bytes.end());
  input.size_ = input.end_ = bytes.size();
  input.ended_ = true;
  return input;
}

Input::Input(Descriptor file, std::string name) : name_(std::move(name)), file_(std::move(file)) {}

StatusOr<bool> Input::Skip(uint64_t bytes) {
  while (bytes > 0) {
    ASSIGN_OR_RETURN(const bool more, Fill(1));
    if (!more) return false;
    const size_t some = std::min<uint64_t>(bytes, buffered().size());
    Consume(some);
    bytes -= some;
  }
  return true;
}

void Input::DecodeWith(std::unique_ptr<Decoder> decoder) {
  Input decoded(name_);
  decoded.decoder_ = std::move(decoder);
  decoded.encoded_ = std::make_unique<Input>(std::move(*this));
  *this = std::move(decoded);
}

StatusOr<bool> Input::Refill(size_t bytes) {
  if (ended_) return false;
  if (begin_ > 0) {
    std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
    dropped_ += begin_;
    end_ -= std::exchange(begin_, 0);
  }
  while (end_ < bytes && !ended_) {
    if (buffer_.size() - end_ < kMinFreeBytes) Grow(bytes);
    ASSIGN_OR_RETURN(const size_t count, ReadSome(std::span(buffer_).subspan(end_)));
    end_ += count;
    ended_ = count == 0;
  }
  return end_ >= bytes;
}

// The buffer grows only in proportion to what has arrived, or to the file's known size, so a
// corrupt length field cannot cause a huge allocation. The last step grows it to the size that is
// needed, and does not double it.
void Input::Grow(size_t bytes) {
  size_t size = std::max(kBufferBytes, 2 * end_);
  if (size_) bytes = std::min<uint64_t>(bytes, *size_ - std::min(*size_, dropped_));
  if (bytes > size - kMinFreeBytes && (size_ || bytes < 2 * size)) size = bytes + kMinFreeBytes;
  buffer_.reserve(size);
  buffer_.resize(size);
}

StatusOr<size_t> Input::ReadSome(std::span<char> to) {
  if (decoder_) return decoder_->Decode(*encoded_, to);
  while (true) {
    const ssize_t count = ::read(file_.get(), to.data(), to.size());
    if (count >= 0) return count;
    if (errno == EAGAIN) {  // Whoever shares the descriptor may have made it non-blocking.
      pollfd readable = {.fd = file_.get(), .events = POLLIN};
      ::poll(&readable, 1, -1);
    } else if (errno != EINTR) {
      return SystemError(errno, "cannot read");
    }
  }
}

StatusOr<std::string_view> Input::ReadWhole(size_t max_bytes) {
  const StatusOr<bool> too_long = size_ > max_bytes ? true : Fill(max_bytes + 1);
  RETURN_IF_ERROR(Annotate(too_long.status(), name_));
  if (*too_long) return InvalidArgument("{} is over the limit of {}", name_, ByteSize(max_bytes));
  return buffered();
}

StatusOr<std::string> ReadWholeFile(const std::string& path, size_t max_bytes) {
  ASSIGN_OR_RETURN(Input input, Input::Open(path));
  ASSIGN_OR_RETURN(const std::string_view bytes, input.ReadWhole(max_bytes));
  return std::string(bytes);
}

}  // namespace exampled
