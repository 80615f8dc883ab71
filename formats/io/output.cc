#include "formats/io/output.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include <zlib.h>

namespace exampled {
namespace {

constexpr size_t kOutputBufferBytes = 256 << 10;

}  // namespace

// Owns a zlib compression stream.
class Output::Deflater {
 public:
  explicit Deflater(Compression compression) {
    const int format = compression == Compression::kGzip ? MAX_WBITS + 16 : MAX_WBITS;
    ok_ = deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, format, MAX_MEM_LEVEL,
                       Z_DEFAULT_STRATEGY) == Z_OK;
  }
  Deflater(const Deflater&) = delete;
  Deflater& operator=(const Deflater&) = delete;
  ~Deflater() { deflateEnd(&stream_); }

  Status Deflate(std::string_view bytes, FlushMode flush, Output& to) {
    if (!ok_) return ResourceExhausted("{}: out of memory", to.name_);
    const int mode = flush == FlushMode::kFinish  ? Z_FINISH
                     : flush == FlushMode::kFlush ? Z_SYNC_FLUSH
                                                  : Z_NO_FLUSH;
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
    stream_.avail_in = bytes.size();
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(deflated_.data());
      stream_.avail_out = deflated_.size();
      deflate(&stream_, mode);  // Fails only on a stream that was never set up.
      RETURN_IF_ERROR(to.WriteAll({deflated_.data(), deflated_.size() - stream_.avail_out}));
    } while (stream_.avail_out == 0);
    return OkStatus();
  }

 private:
  z_stream stream_ = {};
  bool ok_;
  std::array<char, 64 << 10> deflated_;
};

Output::Output(int fd, std::string name, Compression compression)
    : fd_(fd), name_(std::move(name)) {
  if (compression != Compression::kNone) deflater_ = std::make_unique<Deflater>(compression);
}

Output::Output(Output&&) noexcept = default;
Output& Output::operator=(Output&&) noexcept = default;
Output::~Output() = default;

Status Output::Write(std::string_view bytes) {
  if (buffer_.size() + bytes.size() > kOutputBufferBytes)
    RETURN_IF_ERROR(Drain(FlushMode::kContinue));
  for (; status_.ok() && bytes.size() >= kOutputBufferBytes;
       bytes.remove_prefix(kOutputBufferBytes)) {
    status_ = Encode(bytes.substr(0, kOutputBufferBytes), FlushMode::kContinue);
  }
  if (status_.ok()) buffer_.append(bytes);
  return status_;
}

Status Output::Flush() { return Drain(FlushMode::kFlush); }

Status Output::Close() {
  RETURN_IF_ERROR(Drain(FlushMode::kFinish));
  status_ = FailedPrecondition("{} is already closed", name_);
  return OkStatus();
}

Status Output::Drain(FlushMode flush) {
  if (status_.ok()) status_ = Encode(buffer_, flush);
  buffer_.clear();
  return status_;
}

Status Output::Encode(std::string_view bytes, FlushMode flush) {
  return deflater_ ? deflater_->Deflate(bytes, flush, *this) : WriteAll(bytes);
}

Status Output::WriteAll(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(fd_, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EAGAIN) {  // Whoever shares the descriptor may have made it non-blocking.
      pollfd writable = {.fd = fd_, .events = POLLOUT};
      ::poll(&writable, 1, -1);
    } else if (errno == EPIPE) {
      broken_pipe_ = true;
      return Cancelled("the reader of {} has left", name_);
    } else if (const int error = errno; error != EINTR) {
      return SystemError(error, "cannot write " + name_);
    }
  }
  return OkStatus();
}

}  // namespace exampled
