#include "storage/chunk.h"

#include <array>
#include <limits>

#include <exampled/limits.h>

#include "proto/bytes.h"
#include "proto/text.h"
#include "storage/format.h"

namespace exampled::storage {
namespace {

// The directory and each frame start with a u32 checksum and a u16.
constexpr size_t kChecksumBytes = 4;
constexpr size_t kHeaderBytes = 6;
constexpr size_t kMaxRecords = (kLocalBytes - kHeaderBytes) / 2;
static_assert(kHeaderBytes + kMaxTokenBytes + kMaxExampleBytes <=
              std::numeric_limits<uint16_t>::max());

// A chunk takes no new page once it holds this much. Larger chunks would waste less on padding, but
// the last one is written again whenever it grows by a page.
constexpr size_t kFullBytes = 48'000;

uint32_t Checksum(int64_t key, std::string_view checked) {
  return Crc32c(checked.substr(kChecksumBytes), static_cast<uint32_t>(Mix64(key)));
}

size_t SizeOffset(size_t index) { return kHeaderBytes + 2 * index; }

// Where each frame starts, and where the last one ends. False if the directory is damaged.
bool ParseDirectory(int64_t key, std::string_view directory, std::vector<uint32_t>& offsets) {
  if (directory.size() < kLocalBytes) return false;
  const size_t count = Load<uint16_t>(&directory[kChecksumBytes]);
  if (count > kMaxRecords ||
      Load<uint32_t>(directory.data()) != Checksum(key, directory.substr(0, SizeOffset(count)))) {
    return false;
  }
  offsets.resize(count + 1);
  offsets[0] = kLocalBytes;
  for (size_t i = 0; i < count; ++i) {
    offsets[i + 1] = offsets[i] + Load<uint16_t>(&directory[SizeOffset(i)]);
  }
  return true;
}

}  // namespace

Chunk::Chunk(const Collection& collection)
    : key_(Key(collection.id, collection.next)), data_(kLocalBytes, 0) {}

StatusOr<Chunk> Chunk::Tail(Database& db, const Collection& collection) {
  Chunk chunk(collection);
  Rows row =
      db.Query("SELECT id, data FROM chunks WHERE id BETWEEN ? AND ? ORDER BY id DESC LIMIT 1",
               Key(collection.id, 0), chunk.key_);
  std::vector<uint32_t> offsets;
  // Damage stays where it is, to be reported to readers; it must not stop appends.
  if (row.Next() && ParseDirectory(row.Int(0), row.Bytes(1), offsets) &&
      row.Int(0) + std::ssize(offsets) - 1 == chunk.key_ && offsets.back() <= row.Bytes(1).size()) {
    chunk.key_ = row.Int(0);
    chunk.count_ = static_cast<uint16_t>(offsets.size() - 1);
    chunk.data_ = row.Bytes(1).substr(0, offsets.back());
    chunk.saved_size_ = row.Bytes(1).size();
  }
  RETURN_IF_ERROR(row.status());
  return chunk;
}

size_t Chunk::frame_bytes() const { return data_.size() - kLocalBytes; }

Status Chunk::Append(Database& db, std::string_view example, std::string_view token) {
  const size_t size = kHeaderBytes + token.size() + example.size();
  if (count_ == kMaxRecords ||
      (frame_bytes() >= kFullBytes && data_.size() + size > PaddedSize(frame_bytes()))) {
    RETURN_IF_ERROR(Save(db));
    key_ += std::exchange(count_, 0);
    data_.assign(kLocalBytes, 0);
    saved_size_ = 0;
  }
  const size_t start = data_.size();
  std::array<char, kHeaderBytes> header{};
  Put(static_cast<uint16_t>(token.size()), &header[kChecksumBytes]);
  data_.append(header.data(), header.size()).append(token).append(example);
  Put(Checksum(key_ + count_, {&data_[start], size}), &data_[start]);
  Put(static_cast<uint16_t>(size), &data_[SizeOffset(count_++)]);
  changed_ = true;
  return OkStatus();
}

Status Chunk::Save(Database& db) {
  if (!std::exchange(changed_, false)) return OkStatus();
  Put(count_, &data_[kChecksumBytes]);
  Put(Checksum(key_, {data_.data(), SizeOffset(count_)}), data_.data());
  const size_t used = data_.size();
  data_.resize(PaddedSize(frame_bytes()));
  // SQLite overwrites a row of the same size in place, and logs only the pages that differ. A row
  // of another size is deleted first, so that it gets its own pages back.
  if (saved_size_ != 0 && saved_size_ != data_.size()) {
    RETURN_IF_ERROR(db.Run("DELETE FROM chunks WHERE id = ?", key_));
  }
  RETURN_IF_ERROR(db.Run("INSERT OR REPLACE INTO chunks VALUES (?, ?)", key_, data_));
  saved_size_ = data_.size();
  data_.resize(used);
  return OkStatus();
}

Status ChunkReader::Read(uint64_t position, Record& record) {
  if (!positions_.Contains(position)) RETURN_IF_ERROR(LoadDirectory(position));
  const size_t index = position - positions_.begin;
  const Range place{offsets_[index], offsets_[index + 1]};
  if (place.size() < kHeaderBytes) return Damaged(position, "is missing");
  if (!loaded_.Contains(place.begin)) {
    const Range wanted{place.begin, in_order_ ? offsets_.back() : place.end};
    if (buffer_.size() < wanted.size()) buffer_.resize(wanted.size());
    loaded_ = {};
    RETURN_IF_ERROR(blob_.Read(wanted.begin, wanted.size(), buffer_.data()));
    loaded_ = wanted;
  }
  const std::string_view frame(&buffer_[place.begin - loaded_.begin], place.size());
  const size_t token_bytes = Load<uint16_t>(&frame[kChecksumBytes]);
  if (Load<uint32_t>(frame.data()) != Checksum(Key(collection_.id, position), frame) ||
      token_bytes > frame.size() - kHeaderBytes) {
    return Damaged(position, "fails its checksum");
  }
  record = {.position = position,
            .example = frame.substr(kHeaderBytes + token_bytes),
            .producer_token = frame.substr(kHeaderBytes, token_bytes)};
  return OkStatus();
}

Status ChunkReader::LoadDirectory(uint64_t position) {
  positions_ = loaded_ = {};
  ASSIGN_OR_RETURN(
      const int64_t key,
      db_.Number(-1, "SELECT id FROM chunks WHERE id BETWEEN ? AND ? ORDER BY id DESC LIMIT 1",
                 Key(collection_.id, 0), Key(collection_.id, position)));
  if (key < 0) return Damaged(position, "is missing");
  std::array<char, kLocalBytes> directory;
  RETURN_IF_ERROR(blob_.Seek(key));
  RETURN_IF_ERROR(blob_.Read(0, directory.size(), directory.data()));
  if (!ParseDirectory(key, {directory.data(), directory.size()}, offsets_)) {
    return Damaged(position, "is in a chunk that fails its checksum");
  }
  positions_ = {PositionOf(key), PositionOf(key) + offsets_.size() - 1};
  return positions_.Contains(position) ? OkStatus() : Damaged(position, "is missing");
}

Status ChunkReader::Damaged(uint64_t position, std::string_view how) const {
  return DataLoss("the store is damaged: record {} of collection {} {}", Commas(position),
                  Quote(collection_.name), how);
}

}  // namespace exampled::storage
