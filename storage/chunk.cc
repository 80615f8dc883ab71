#include "storage/chunk.h"

#include <algorithm>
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

// False if the frame is damaged.
bool ParseFrame(int64_t key, std::string_view frame, Record& record) {
  if (frame.size() < kHeaderBytes || Load<uint32_t>(frame.data()) != Checksum(key, frame))
    return false;
  const size_t token_bytes = Load<uint16_t>(&frame[kChecksumBytes]);
  if (token_bytes > frame.size() - kHeaderBytes) return false;
  record = {.position = PositionOf(key),
            .example = frame.substr(kHeaderBytes + token_bytes),
            .producer_token = frame.substr(kHeaderBytes, token_bytes)};
  return true;
}

// The key of the last chunk that starts at or before `position`, and of the first after; or -1.
StatusOr<int64_t> KeyAt(Database& db, const Collection& collection, uint64_t position) {
  return db.Number(-1, "SELECT id FROM chunks WHERE id BETWEEN ? AND ? ORDER BY id DESC LIMIT 1",
                   Key(collection.id, 0), Key(collection.id, position));
}

StatusOr<int64_t> KeyAfter(Database& db, const Collection& collection, uint64_t position) {
  return db.Number(-1, "SELECT id FROM chunks WHERE id > ? AND id <= ? LIMIT 1",
                   Key(collection.id, position), Key(collection.id, kPositionLimit));
}

}  // namespace

Chunk::Chunk(int64_t key) : key_(key), data_(kLocalBytes, 0) {}

Chunk::Chunk(const Collection& collection) : Chunk(Key(collection.id, collection.next)) {}

std::optional<Chunk> Chunk::Parse(int64_t key, std::string_view row) {
  std::vector<uint32_t> offsets;
  if (!ParseDirectory(key, row, offsets) || offsets.back() > row.size()) return std::nullopt;
  Chunk chunk(key);
  chunk.count_ = static_cast<uint16_t>(offsets.size() - 1);
  chunk.data_ = row.substr(0, offsets.back());
  chunk.saved_size_ = row.size();
  return chunk;
}

StatusOr<Chunk> Chunk::Tail(Database& db, const Collection& collection) {
  Rows row =
      db.Query("SELECT id, data FROM chunks WHERE id BETWEEN ? AND ? ORDER BY id DESC LIMIT 1",
               Key(collection.id, 0), Key(collection.id, collection.next));
  // Damage stays where it is, to be reported to readers; it must not stop appends.
  std::optional<Chunk> last = row.Next() ? Parse(row.Int(0), row.Bytes(1)) : std::nullopt;
  RETURN_IF_ERROR(row.status());
  return last && last->positions().end == collection.next ? *std::move(last) : Chunk(collection);
}

StatusOr<std::optional<Chunk>> Chunk::From(Database& db, const Collection& collection,
                                           uint64_t position) {
  ASSIGN_OR_RETURN(const int64_t key, KeyAt(db, collection, position));
  Rows row =
      db.Query("SELECT id, data FROM chunks WHERE id BETWEEN ? AND ?",
               key < 0 ? Key(collection.id, position) : key, Key(collection.id, kPositionLimit));
  while (row.Next()) {
    std::optional<Chunk> chunk = Parse(row.Int(0), row.Bytes(1));
    if (!chunk) {
      return DataLoss(
          "the store is damaged: the chunk at record {} of collection {} fails its checksum",
          Commas(PositionOf(row.Int(0))), Quote(collection.name));
    }
    if (chunk->positions().end > position) return chunk;
  }
  RETURN_IF_ERROR(row.status());
  return std::nullopt;
}

Status Chunk::Drop(Database& db, const Collection& collection, uint64_t position) {
  ASSIGN_OR_RETURN(int64_t key, KeyAt(db, collection, position));
  if (key < 0) {
    ASSIGN_OR_RETURN(key, KeyAfter(db, collection, position));
  }
  return db.Run("DELETE FROM chunks WHERE id = ?", key);
}

Range Chunk::positions() const { return {PositionOf(key_), PositionOf(key_) + count_}; }

Status Chunk::Erase(Database& db, absl::FunctionRef<bool(const Record&)> doomed) {
  std::string kept = data_.substr(0, kLocalBytes);
  std::string_view frames = std::string_view(data_).substr(kLocalBytes);
  for (uint16_t i = 0; i < count_; ++i) {
    const std::string_view frame = frames.substr(0, Load<uint16_t>(&kept[SizeOffset(i)]));
    frames.remove_prefix(frame.size());
    if (frame.empty()) continue;
    Record record{.position = PositionOf(key_) + i};
    if (!ParseFrame(key_ + i, frame, record)) {
      record.example = frame.substr(std::min(frame.size(), kHeaderBytes));
      record.damaged = true;
    }
    if (doomed(record)) {
      Put(uint16_t{0}, &kept[SizeOffset(i)]);
      changed_ = true;
    } else {
      kept += frame;
    }
  }
  data_ = std::move(kept);
  return frame_bytes() == 0 ? db.Run("DELETE FROM chunks WHERE id = ?", key_) : Save(db);
}

Status Chunk::StartAnother(Database& db, int64_t key) {
  RETURN_IF_ERROR(Save(db));
  key_ = key;
  count_ = 0;
  data_.assign(kLocalBytes, 0);
  saved_size_ = 0;
  return OkStatus();
}

Status Chunk::SkipTo(Database& db, uint64_t position) {
  const int64_t key =
      key_ - static_cast<int64_t>(PositionOf(key_)) + static_cast<int64_t>(position);
  if (count_ == 0 || key - key_ >= static_cast<int64_t>(kMaxRecords)) return StartAnother(db, key);
  count_ = static_cast<uint16_t>(key - key_);
  return OkStatus();
}

size_t Chunk::frame_bytes() const { return data_.size() - kLocalBytes; }

Status Chunk::Append(Database& db, std::string_view example, std::string_view token) {
  const size_t size = kHeaderBytes + token.size() + example.size();
  if (count_ == kMaxRecords ||
      (frame_bytes() >= kFullBytes && data_.size() + size > PaddedSize(frame_bytes()))) {
    RETURN_IF_ERROR(StartAnother(db, key_ + count_));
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
  if (ParseFrame(Key(collection_.id, position), frame, record)) return OkStatus();
  return Damaged(position, "fails its checksum");
}

uint64_t ChunkReader::NextAfterDamage(uint64_t position) {
  if (positions_.Contains(position)) return position + 1;
  const StatusOr<int64_t> key = KeyAfter(db_, collection_, position);
  if (!key.ok()) return position + 1;
  return *key < 0 ? collection_.next : std::min(PositionOf(*key), collection_.next);
}

Status ChunkReader::LoadDirectory(uint64_t position) {
  positions_ = loaded_ = {};
  ASSIGN_OR_RETURN(const int64_t key, KeyAt(db_, collection_, position));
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

size_t CountPositions(int64_t row_key, std::string_view directory) {
  std::vector<uint32_t> offsets;
  return ParseDirectory(row_key, directory, offsets) ? offsets.size() - 1 : 0;
}

bool FindInRow(int64_t row_key, std::string_view row, int64_t key, Record& record) {
  std::vector<uint32_t> offsets;
  const auto index = static_cast<size_t>(key - row_key);
  return ParseDirectory(row_key, row, offsets) && index + 1 < offsets.size() &&
         offsets[index + 1] <= row.size() &&
         ParseFrame(key, row.substr(offsets[index], offsets[index + 1] - offsets[index]), record);
}

}  // namespace exampled::storage
