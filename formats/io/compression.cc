#include "formats/io/compression.h"

#include <algorithm>

#include <zlib.h>

namespace exampled {
namespace {

// zlib counts bytes in 32 bits.
constexpr size_t kLargestStep = 1 << 30;

// The decoder for gzip and zlib.
class Inflater : public Input::Decoder {
 public:
  explicit Inflater(Compression compression) : name_(CompressionName(compression)) {
    const int format = compression == Compression::kGzip ? MAX_WBITS + 16 : MAX_WBITS;
    if (inflateInit2(&stream_, format) != Z_OK) failure_ = ResourceExhausted("out of memory");
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() override { inflateEnd(&stream_); }

  StatusOr<size_t> Decode(Input& from, std::span<char> to) override {
    while (failure_.ok()) {
      if (!in_member_) {
        ASSIGN_OR_RETURN(in_member_, FindMember(from));
        if (!in_member_) return 0;
      }
      // zlib may hold output for input that it has already taken, so ask it before waiting.
      if (const size_t count = Step(from, to); count > 0) return count;
      if (!in_member_ || !failure_.ok()) continue;
      ASSIGN_OR_RETURN(const bool more, from.Fill(1));
      if (!more) failure_ = DataLoss("the {} data is cut short", name_);
    }
    return failure_;
  }

 private:
  // Skips the zeros with which block devices and archivers pad a file. Returns false at its end.
  static StatusOr<bool> FindMember(Input& from) {
    while (true) {
      ASSIGN_OR_RETURN(const bool more, from.Fill(1));
      if (!more || from.buffered()[0] != '\0') return more;
      from.Consume(1);
    }
  }

  size_t Step(Input& from, std::span<char> to) {
    const std::string_view input = from.buffered().substr(0, kLargestStep);
    const size_t room = std::min(to.size(), kLargestStep);
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input.data()));
    stream_.avail_in = input.size();
    stream_.next_out = reinterpret_cast<Bytef*>(to.data());
    stream_.avail_out = room;
    const int result = inflate(&stream_, Z_NO_FLUSH);
    from.Consume(input.size() - stream_.avail_in);
    if (result == Z_STREAM_END) {
      in_member_ = false;
      inflateReset(&stream_);
    } else if (result != Z_OK && result != Z_BUF_ERROR) {
      failure_ = DataLoss("the {} data is damaged ({})", name_,
                          stream_.msg != nullptr ? stream_.msg : zError(result));
    }
    return room - stream_.avail_out;
  }

  std::string_view name_;
  z_stream stream_ = {};
  bool in_member_ = false;
  Status failure_;
};

}  // namespace

std::string_view CompressionName(Compression compression) {
  if (compression == Compression::kNone) return "none";
  return compression == Compression::kGzip ? "gzip" : "zlib";
}

Compression GuessCompression(std::string_view start) {
  if (start.size() < 2) return Compression::kNone;
  if (start.starts_with("\x1f\x8b")) return Compression::kGzip;
  // RFC 1950: deflate, a window of at most 32 KiB, no dictionary, and a multiple of 31.
  const int header = static_cast<uint8_t>(start[0]) << 8 | static_cast<uint8_t>(start[1]);
  return (header & 0x8f20) == 0x0800 && header % 31 == 0 ? Compression::kZlib : Compression::kNone;
}

std::unique_ptr<Input::Decoder> MakeInflater(Compression compression) {
  return std::make_unique<Inflater>(compression);
}

}  // namespace exampled
