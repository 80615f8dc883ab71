#include "storage/chunk/chunk.h"

#include <algorithm>

#include "base/text.h"

namespace exampled::storage {
namespace {

// A chunk with this many bytes takes more pages only if that wastes less on padding. Chunks are
// kept small because a reader loads a whole chunk at a time, and an erasure rewrites it.
constexpr size_t kFullBytes = 48'000;

}  // namespace

StatusOr<int64_t> KeyAt(Database& db, const Collection& collection, uint64_t position) {
  return db.Number(-1, "SELECT id FROM chunks WHERE id BETWEEN ? AND ? ORDER BY id DESC LIMIT 1",
                   Key(collection.id, 0), Key(collection.id, position));
}

StatusOr<int64_t> KeyAfter(Database& db, const Collection& collection, uint64_t position) {
  return db.Number(-1, "SELECT id FROM chunks WHERE id > ? AND id <= ? LIMIT 1",
                   Key(collection.id, position), Key(collection.id, kPositionLimit));
}

Chunk::Chunk(Directory directory) : directory_(std::move(directory)), data_(kLocalBytes, 0) {}

Chunk::Chunk(const Collection& collection)
    : Chunk(Directory(Key(collection.id, collection.next), collection.salt)) {}

std::optional<Chunk> Chunk::Parse(int64_t key, std::string_view row) {
  std::optional<Directory> directory = Directory::Parse(key, row);
  if (!directory || kLocalBytes + directory->frame_bytes() > row.size()) return std::nullopt;
  Chunk chunk(*std::move(directory));
  chunk.data_ = row.substr(0, kLocalBytes + chunk.directory_.frame_bytes());
  chunk.saved_size_ = row.size();
  return chunk;
}

StatusOr<Chunk> Chunk::Tail(Database& db, const Collection& collection) {
  Rows row =
      db.Query("SELECT id, data FROM chunks WHERE id BETWEEN ? AND ? ORDER BY id DESC LIMIT 1",
               Key(collection.id, 0), Key(collection.id, collection.next));
  // A damaged last chunk must not stop appends. It is left untouched, because writing its
  // pages again would renew the checksums from which a repair can correct a flipped bit.
  std::optional<Chunk> last = row.Next() ? Parse(row.Int(0), row.Bytes(1)) : std::nullopt;
  RETURN_IF_ERROR(row.status());
  if (!last || last->positions().end != collection.next || last->HasDamagedRecord())
    return Chunk(collection);
  return *std::move(last);
}

bool Chunk::HasDamagedRecord() const {
  Record record;
  for (int64_t key = directory_.key(); key < directory_.end_key(); ++key) {
    const Range extent = directory_.FrameExtent(key);
    const std::string_view frame(&data_[kLocalBytes + extent.begin], extent.size());
    if (!frame.empty() && !ParseFrame(key, directory_.salt(), frame, record)) return true;
  }
  return false;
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

Range Chunk::positions() const {
  return {PositionOf(directory_.key()), PositionOf(directory_.end_key())};
}

Status Chunk::Erase(Database& db, absl::FunctionRef<bool(const Record&)> should_remove) {
  const Directory was = std::exchange(directory_, {directory_.key(), directory_.salt()});
  const std::string frames = data_.substr(kLocalBytes);
  data_.resize(kLocalBytes);
  for (int64_t key = was.key(); key < was.end_key(); ++key) {
    std::string_view frame(&frames[was.FrameExtent(key).begin], was.FrameExtent(key).size());
    Record record{.position = PositionOf(key)};
    if (!ParseFrame(key, was.salt(), frame, record)) {
      record.example = frame.substr(std::min(frame.size(), kFrameHeaderBytes));
      record.damaged = true;
    }
    if (!frame.empty() && should_remove(record)) {
      frame = {};
      changed_ = true;
    }
    data_ += frame;
    directory_.Add(frame.size());
  }
  if (directory_.frame_bytes() != 0) return Save(db);
  return db.Run("DELETE FROM chunks WHERE id = ?", directory_.key());
}

Status Chunk::StartAnother(Database& db, int64_t key) {
  RETURN_IF_ERROR(Save(db));
  directory_ = {key, directory_.salt()};
  data_.resize(kLocalBytes);
  saved_size_ = 0;
  return OkStatus();
}

Status Chunk::SkipTo(Database& db, uint64_t position) {
  const uint64_t size = position - positions().begin;
  if (directory_.size() == 0 || size >= Directory::kMaxPositions)
    return StartAnother(db, directory_.key() + static_cast<int64_t>(size));
  while (directory_.size() < size) directory_.Add(0);
  return OkStatus();
}

bool Chunk::IsFullFor(size_t frame_bytes) const {
  const size_t held = directory_.frame_bytes();
  const size_t row = PaddedSize(held);
  if (directory_.size() == Directory::kMaxPositions) return true;
  if (data_.size() + frame_bytes <= row) return false;
  // Growing a saved row rewrites all of it, which is not worthwhile if little padding is saved.
  if (row == saved_size_ && (held >= kFullBytes || (row > 2 * kPageBytes && row - held <= row / 8)))
    return true;
  return held >= kFullBytes &&
         (row - held <= row / 16 || held + frame_bytes >= kMaxChunkPages * kOverflowBytes);
}

Status Chunk::Append(Database& db, std::string_view example, std::string_view token) {
  const size_t size = kFrameHeaderBytes + token.size() + example.size();
  if (IsFullFor(size)) RETURN_IF_ERROR(StartAnother(db, directory_.end_key()));
  AppendFrame(directory_.end_key(), directory_.salt(), example, token, data_);
  directory_.Add(size);
  changed_ = true;
  return OkStatus();
}

Status Chunk::Save(Database& db) {
  if (!std::exchange(changed_, false)) return OkStatus();
  directory_.Write(data_.data());
  const size_t used = data_.size();
  data_.resize(PaddedSize(directory_.frame_bytes()));
  // An update that keeps the size overwrites the row in place, and writes only the changed pages to
  // the WAL. A row whose size changes is deleted first, so that it can reuse its own pages.
  if (saved_size_ != 0 && saved_size_ != data_.size()) {
    RETURN_IF_ERROR(db.Run("DELETE FROM chunks WHERE id = ?", directory_.key()));
  }
  RETURN_IF_ERROR(db.Run(saved_size_ == data_.size()
                             ? "UPDATE chunks SET data = ?2 WHERE id = ?1"
                             : "INSERT OR REPLACE INTO chunks VALUES (?1, ?2)",
                         directory_.key(), data_));
  saved_size_ = data_.size();
  data_.resize(used);
  return OkStatus();
}

}  // namespace exampled::storage
