#include "storage/chunk/chunk_format.h"

#include <algorithm>
#include <array>
#include <limits>

#include <exampled/limits.h>

#include "base/bytes.h"
#include "base/crc32c.h"

namespace exampled::storage {
namespace {

constexpr size_t kChecksumBytes = 4;
constexpr size_t kSaltOffset = 4;
constexpr size_t kCountOffset = 8;
static_assert(kFrameHeaderBytes + kMaxTokenBytes + kMaxExampleBytes <=
              std::numeric_limits<uint16_t>::max());

uint32_t Checksum(int64_t key, uint32_t salt, std::string_view checked) {
  const uint64_t seed = Mix64(key ^ uint64_t{salt} << 32);
  return Crc32c(checked.substr(kChecksumBytes), static_cast<uint32_t>(seed));
}

size_t SizeOffset(size_t index) { return Directory::kHeaderBytes + 2 * index; }

}  // namespace

std::optional<Directory> Directory::Parse(int64_t key, std::string_view row) {
  if (row.size() < kLocalBytes) return std::nullopt;
  const size_t count = Load<uint16_t>(&row[kCountOffset]);
  if (count > kMaxPositions || key < 0 || PositionOf(key) + count > kPositionLimit ||
      Load<uint32_t>(row.data()) != Checksum(key, 0, row.substr(0, SizeOffset(count)))) {
    return std::nullopt;
  }
  Directory directory(key, Load<uint32_t>(&row[kSaltOffset]));
  directory.ends_.resize(count);
  for (uint32_t i = 0, end = 0; i < count; ++i)
    directory.ends_[i] = end += Load<uint16_t>(&row[SizeOffset(i)]);
  return directory;
}

void Directory::Write(char* row) const {
  std::fill_n(row, kLocalBytes, 0);
  Put(salt_, row + kSaltOffset);
  Put(static_cast<uint16_t>(size()), row + kCountOffset);
  for (int64_t key = key_; key < end_key(); ++key)
    Put(static_cast<uint16_t>(FrameExtent(key).size()), row + SizeOffset(key - key_));
  Put(Checksum(key_, 0, {row, SizeOffset(size())}), row);
}

void AppendFrame(int64_t key, uint32_t salt, std::string_view example, std::string_view token,
                 std::string& to) {
  const size_t start = to.size();
  std::array<char, kFrameHeaderBytes> header{};
  Put(static_cast<uint16_t>(token.size()), &header[kChecksumBytes]);
  to.append(header.data(), header.size()).append(token).append(example);
  Put(Checksum(key, salt, std::string_view(to).substr(start)), &to[start]);
}

bool ParseFrame(int64_t key, uint32_t salt, std::string_view frame, Record& record) {
  if (frame.size() < kFrameHeaderBytes ||
      Load<uint32_t>(frame.data()) != Checksum(key, salt, frame)) {
    return false;
  }
  const size_t token_bytes = Load<uint16_t>(&frame[kChecksumBytes]);
  if (token_bytes > frame.size() - kFrameHeaderBytes) return false;
  record = {.position = PositionOf(key),
            .example = frame.substr(kFrameHeaderBytes + token_bytes),
            .producer_token = frame.substr(kFrameHeaderBytes, token_bytes)};
  return true;
}

}  // namespace exampled::storage
