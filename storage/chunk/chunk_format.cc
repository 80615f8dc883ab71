#include "storage/chunk/chunk_format.h"

#include <algorithm>
#include <array>
#include <limits>

#include <exampled/limits.h>

#include "base/bytes.h"
#include "base/crc32c.h"

namespace exampled::storage {
namespace {

constexpr size_t kSaltOffset = 4;
constexpr size_t kCountOffset = 8;
constexpr size_t kEntriesOffset = 10;
constexpr uint16_t kPackedFlag = 0x8000;
constexpr uint16_t kCompressedFlag = 0x4000;
constexpr uint16_t kFullFlag = 0x2000;
static_assert(kLocalBytes / sizeof(uint16_t) < kFullFlag);
static_assert(kFrameHeaderBytes + kMaxTokenBytes + kMaxExampleBytes <=
              std::numeric_limits<uint16_t>::max());

uint32_t Checksum(int64_t key, uint32_t salt, std::string_view checked) {
  const uint64_t seed = Mix64(key ^ uint64_t{salt} << 32);
  return Crc32c(checked.substr(kChecksumBytes), static_cast<uint32_t>(seed));
}

size_t EntryOffset(size_t frame, bool packed) { return kEntriesOffset + (packed ? 6 : 2) * frame; }

}  // namespace

std::optional<Directory> Directory::Parse(int64_t key, std::string_view row) {
  if (row.size() < kLocalBytes || key < 0) return std::nullopt;
  const auto flagged = Load<uint16_t>(&row[kCountOffset]);
  const bool packed = flagged >= kPackedFlag;
  const size_t count = flagged % kFullFlag;
  const size_t size = EntryOffset(count, packed);
  if (size > kLocalBytes || Load<uint32_t>(row.data()) != Checksum(key, 0, row.substr(0, size)))
    return std::nullopt;
  Directory directory(key, Load<uint32_t>(&row[kSaltOffset]), packed,
                      (flagged & kCompressedFlag) != 0);
  directory.full_ = (flagged & kFullFlag) != 0;
  directory.ends_.resize(count);
  for (uint32_t i = 0, end = 0; i < count; ++i)
    directory.ends_[i] = end += Load<uint16_t>(&row[EntryOffset(i, packed)]);
  uint64_t positions = packed ? 0 : count;
  for (size_t i = 0; packed && i < count; ++i) {
    positions += Load<uint32_t>(&row[EntryOffset(i, packed) + sizeof(uint16_t)]);
    directory.position_ends_.push_back(positions);
  }
  if (positions > UINT32_MAX || PositionOf(key) + positions > kPositionLimit) return std::nullopt;
  return directory;
}

void Directory::Write(char* row) const {
  std::fill_n(row, kLocalBytes, 0);
  Put(salt_, row + kSaltOffset);
  const size_t flags =
      (packed_ ? kPackedFlag : 0) | (compressed_ ? kCompressedFlag : 0) | (full_ ? kFullFlag : 0);
  Put(static_cast<uint16_t>(frames() | flags), row + kCountOffset);
  for (size_t i = 0; i < frames(); ++i) {
    char* const entry = row + EntryOffset(i, packed_);
    Put(static_cast<uint16_t>(Extent(i).size()), entry);
    if (packed_) Put(static_cast<uint32_t>(KeyOf(i + 1) - KeyOf(i)), entry + sizeof(uint16_t));
  }
  Put(Checksum(key_, 0, {row, EntryOffset(frames(), packed_)}), row);
}

void Directory::RemoveLast() {
  full_ = false;
  ends_.pop_back();
  if (packed_) position_ends_.pop_back();
}

bool Directory::HasRoomFor(uint64_t positions) const {
  return EntryOffset(frames() + 1, packed_) <= kLocalBytes &&
         end_key() - key_ + positions <= UINT32_MAX;
}

size_t Directory::PackedFrameAt(int64_t key) const {
  return std::ranges::upper_bound(position_ends_, static_cast<uint32_t>(key - key_)) -
         position_ends_.begin();
}

bool SeekFrame(std::string_view row, int64_t key, FramePlace& place) {
  const auto flagged = Load<uint16_t>(&row[kCountOffset]);
  const size_t count = flagged % kFullFlag;
  place.packed = flagged >= kPackedFlag;
  if (EntryOffset(count, place.packed) > kLocalBytes) return false;
  if (!place.packed && key > place.end_key) {
    const auto wanted = place.next + static_cast<uint64_t>(key - place.end_key);
    if (wanted >= count) return false;
    // Four sizes are summed at once, in two lanes of 32 bits.
    uint64_t lanes = 0;
    for (; place.next + 4 <= wanted; place.next += 4, place.end_key += 4) {
      const auto sizes = Load<uint64_t>(&row[EntryOffset(place.next, false)]);
      lanes += (sizes & 0x0000'ffff'0000'ffff) + (sizes >> 16 & 0x0000'ffff'0000'ffff);
    }
    place.extent.end += (lanes >> 32) + (lanes & 0xffff'ffff);
  }
  while (key >= place.end_key) {
    if (place.next >= count) return false;
    const char* const entry = &row[EntryOffset(place.next++, place.packed)];
    place.extent.begin = place.extent.end;
    place.extent.end += Load<uint16_t>(entry);
    place.key = place.end_key;
    place.end_key += place.packed ? Load<uint32_t>(entry + sizeof(uint16_t)) : 1;
  }
  return true;
}

void SetFrameChecksum(int64_t key, uint32_t salt, std::span<char> frame) {
  Put(Checksum(key, salt, {frame.data(), frame.size()}), frame.data());
}

bool HasRightChecksum(int64_t key, uint32_t salt, std::string_view frame) {
  return frame.size() >= kFrameHeaderBytes &&
         Load<uint32_t>(frame.data()) == Checksum(key, salt, frame);
}

void AppendFrame(int64_t key, uint32_t salt, std::string_view example, std::string_view token,
                 std::string& to) {
  const size_t start = to.size();
  std::array<char, kFrameHeaderBytes> header{};
  Put(static_cast<uint16_t>(token.size()), &header[kChecksumBytes]);
  to.append(header.data(), header.size()).append(token).append(example);
  SetFrameChecksum(key, salt, std::span(to).subspan(start));
}

bool ParseFrame(int64_t key, uint32_t salt, std::string_view frame, Record& record) {
  if (!HasRightChecksum(key, salt, frame)) return false;
  const size_t token_bytes = Load<uint16_t>(&frame[kChecksumBytes]);
  if (token_bytes > frame.size() - kFrameHeaderBytes) return false;
  record = {.position = PositionOf(key),
            .example = frame.substr(kFrameHeaderBytes + token_bytes),
            .producer_token = frame.substr(kFrameHeaderBytes, token_bytes)};
  return true;
}

}  // namespace exampled::storage
