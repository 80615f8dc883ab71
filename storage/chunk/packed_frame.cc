#include "storage/chunk/packed_frame.h"

#include <zstd.h>

#include <algorithm>
#include <memory>

#include "base/wire_format.h"

namespace exampled::storage {
namespace {

constexpr size_t kPackedHeaderBytes = kChecksumBytes + 1;
constexpr int kCompressionLevel = 1;

// Each of these contexts takes about 100 KB, in the threads that come to need it.
ZSTD_CCtx* Compressor() {
  thread_local const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(),
                                                                                ZSTD_freeCCtx);
  return context.get();
}

ZSTD_DCtx* Decompressor() {
  thread_local const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(),
                                                                                ZSTD_freeDCtx);
  return context.get();
}

bool Decompress(std::string_view compressed, std::string& to) {
  const uint64_t size = ZSTD_getFrameContentSize(compressed.data(), compressed.size());
  if (size > UINT16_MAX) return false;
  to.resize(size);
  return ZSTD_decompressDCtx(Decompressor(), to.data(), to.size(), compressed.data(),
                             compressed.size()) == size;
}

}  // namespace

void AppendEntry(const Record& record, uint64_t expected, std::string& entries) {
  AppendVarint(record.position - expected, entries);
  AppendVarint(record.producer_token.size(), entries);
  AppendVarint(record.example.size(), entries);
  entries.append(record.producer_token).append(record.example);
}

std::string MakePackedFrame(int64_t key, uint32_t salt, std::string_view entries, bool compress) {
  std::string frame(kPackedHeaderBytes + entries.size(), 0);
  char* const rest = &frame[kPackedHeaderBytes];
  const size_t size = compress
                          ? ZSTD_compressCCtx(Compressor(), rest, entries.size() / 8 * 7,
                                              entries.data(), entries.size(), kCompressionLevel)
                          : 0;
  if (compress && ZSTD_isError(size) == 0) {
    frame[kChecksumBytes] = 1;
    frame.resize(kPackedHeaderBytes + size);
  } else {
    entries.copy(rest, entries.size());
  }
  SetFrameChecksum(key, salt, frame);
  return frame;
}

bool IsCompressed(std::string_view frame) { return frame[kChecksumBytes] != 0; }

bool FrameParser::Unpack(int64_t key, uint32_t salt, std::string_view frame) {
  records_.clear();
  if (!HasRightChecksum(key, salt, frame)) return false;
  if (!IsCompressed(frame)) {
    entries_ = frame.substr(kPackedHeaderBytes);
  } else if (!Decompress(frame.substr(kPackedHeaderBytes), entries_)) {
    return false;
  }
  std::string_view rest = entries_;
  for (uint64_t expected = PositionOf(key); !rest.empty();) {
    uint64_t skipped = 0;
    uint64_t token_size = 0;
    uint64_t example_size = 0;
    Record record;
    if (!TakeVarint(rest, skipped) || !TakeVarint(rest, token_size) ||
        !TakeVarint(rest, example_size) || !TakeBytes(rest, token_size, record.producer_token) ||
        !TakeBytes(rest, example_size, record.example)) {
      records_.clear();
      return false;
    }
    record.position = expected + skipped;
    expected = record.position + 1;
    records_.push_back(record);
  }
  return true;
}

bool FrameParser::Search(uint64_t position, Record& record) {
  if (next_ >= records_.size() || records_[next_].position != position) {
    next_ = std::ranges::lower_bound(records_, position, {}, &Record::position) - records_.begin();
    if (next_ == records_.size() || records_[next_].position != position) return false;
  }
  record = records_[next_++];
  return true;
}

}  // namespace exampled::storage
