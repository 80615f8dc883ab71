#include "storage/chunk/chunk.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "storage/chunk/packed_frame.h"

namespace exampled::storage {
namespace {

// A chunk with this many bytes takes more pages only if that wastes less on padding. Chunks are
// kept small because a reader loads a whole chunk at a time, and an erasure rewrites it.
constexpr size_t kFullBytes = 48'000;

bool Overlap(Range a, Range b) { return a.begin < b.end && b.begin < a.end; }

Status DamagedFrame(Range positions) {
  return DataLoss("the store is damaged: records {} to {} fail their checksum",
                  Commas(positions.begin), Commas(positions.end - 1));
}

// Returns a sound packed frame without the records that `should_remove` picks. It is empty if none
// is left, and nullopt if none is picked.
std::optional<std::string> Repack(int64_t key, uint32_t salt, std::string_view frame,
                                  absl::FunctionRef<bool(const Record&)> should_remove) {
  FrameParser parser;
  parser.Unpack(key, salt, frame);
  std::string entries;
  bool changed = false;
  uint64_t expected = PositionOf(key);
  for (const Record& record : parser.records()) {
    if (should_remove(record)) {
      changed = true;
    } else {
      AppendEntry(record, std::exchange(expected, record.position + 1), entries);
    }
  }
  if (!changed) return std::nullopt;
  return entries.empty() ? "" : MakePackedFrame(key, salt, entries, IsCompressed(frame));
}

}  // namespace

StatusOr<int64_t> KeyAt(Database& db, const Collection& collection, uint64_t position) {
  return db.Number(-1, "SELECT id FROM chunks WHERE id BETWEEN ? AND ? ORDER BY id DESC LIMIT 1",
                   Key(collection.id, 0), Key(collection.id, position));
}

StatusOr<int64_t> KeyAfter(Database& db, const Collection& collection, uint64_t position) {
  return db.Number(-1, "SELECT id FROM chunks WHERE id > ? AND id <= ? LIMIT 1",
                   Key(collection.id, position), Key(collection.id, kPositionLimit));
}

StatusOr<std::optional<Directory>> ReadDirectory(BlobReader& blob, int64_t key) {
  std::array<char, kLocalBytes> local;
  RETURN_IF_ERROR(blob.Seek(key));
  RETURN_IF_ERROR(blob.Read(0, local.size(), local.data()));
  return Directory::Parse(key, {local.data(), local.size()});
}

Chunk::Chunk(Directory directory) : directory_(std::move(directory)), data_(kLocalBytes, 0) {}

std::optional<Chunk> Chunk::Parse(int64_t key, std::string_view row) {
  std::optional<Directory> directory = Directory::Parse(key, row);
  if (!directory || kLocalBytes + directory->frame_bytes() > row.size()) return std::nullopt;
  Chunk chunk(*std::move(directory));
  chunk.data_ = row.substr(0, kLocalBytes + chunk.directory_.frame_bytes());
  chunk.saved_size_ = row.size();
  return chunk;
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

Range Chunk::PositionsOf(size_t frame) const {
  return {PositionOf(directory_.KeyOf(frame)), PositionOf(directory_.KeyOf(frame + 1))};
}

std::string_view Chunk::Frame(size_t frame) const {
  const Range extent = directory_.Extent(frame);
  return std::string_view(data_).substr(kLocalBytes + extent.begin, extent.size());
}

Record Chunk::PlainRecord(size_t frame) const {
  const int64_t key = directory_.KeyOf(frame);
  const std::string_view bytes = Frame(frame);
  Record record;
  if (ParseFrame(key, directory_.salt(), bytes, record)) return record;
  return {.position = PositionOf(key),
          .example = bytes.substr(std::min(bytes.size(), kFrameHeaderBytes)),
          .damaged = true};
}

Status Chunk::Visit(Range wanted, RecordVisitor visit) const {
  Status status;
  Visit(wanted, visit, [&](Range positions) {
    status = DamagedFrame(positions);
    return false;
  });
  return status;
}

void Chunk::Visit(Range wanted, RecordVisitor visit,
                  absl::FunctionRef<bool(Range)> on_damage) const {
  FrameParser parser;
  for (size_t i = 0; i < directory_.frames(); ++i) {
    if (Frame(i).empty() || !Overlap(PositionsOf(i), wanted)) continue;
    if (!directory_.packed()) {
      if (!visit(PlainRecord(i))) return;
    } else if (parser.Unpack(directory_.KeyOf(i), directory_.salt(), Frame(i))) {
      for (const Record& record : parser.records()) {
        if (wanted.Contains(record.position) && !visit(record)) return;
      }
    } else if (!on_damage(PositionsOf(i))) {
      return;
    }
  }
}

std::optional<size_t> Chunk::CountIfSound() const {
  size_t records = 0;
  bool damaged = false;
  const Status status = Visit(positions(), [&](const Record& record) {
    ++records;
    damaged = record.damaged;
    return !damaged;
  });
  return status.ok() && !damaged ? std::optional(records) : std::nullopt;
}

Status Chunk::Erase(Database& db, Range wanted, uint64_t first_kept,
                    absl::FunctionRef<bool(const Record&)> should_remove) {
  const bool packed = directory_.packed();
  const auto is_wanted = [&](size_t i) {
    return !Frame(i).empty() && Overlap(PositionsOf(i), wanted);
  };
  const auto is_sound = [&](size_t i) {
    return HasRightChecksum(directory_.KeyOf(i), directory_.salt(), Frame(i));
  };
  for (size_t i = 0; packed && i < directory_.frames(); ++i) {
    if (is_wanted(i) && PositionsOf(i).end > first_kept && !is_sound(i))
      return DamagedFrame(PositionsOf(i));
  }
  const auto picks = [&](const Record& record) {
    return wanted.Contains(record.position) && should_remove(record);
  };
  Chunk kept(Directory(directory_.key(), directory_.salt(), packed, directory_.compressed()));
  for (size_t i = 0; i < directory_.frames(); ++i) {
    std::optional<std::string> changed;
    if (is_wanted(i) && packed && is_sound(i)) {
      changed = Repack(directory_.KeyOf(i), directory_.salt(), Frame(i), picks);
    } else if (is_wanted(i) && (packed || picks(PlainRecord(i)))) {
      changed = "";
    }
    kept.AddFrame(changed ? std::string_view(*changed) : Frame(i), PositionsOf(i).size());
    changed_ |= changed.has_value();
  }
  directory_ = std::move(kept.directory_);
  data_ = std::move(kept.data_);
  return Save(db);
}

Status Chunk::StartAnother(Database& db, int64_t key) {
  RETURN_IF_ERROR(Save(db));
  directory_ = {key, directory_.salt(), directory_.packed(), directory_.compressed()};
  data_.resize(kLocalBytes);
  saved_size_ = 0;
  return OkStatus();
}

bool Chunk::IsFullFor(size_t frame_bytes, uint64_t positions) const {
  const size_t held = directory_.frame_bytes();
  const size_t row = PaddedSize(held);
  if (!directory_.HasRoomFor(positions)) return true;
  if (data_.size() + frame_bytes <= row) return false;
  // Growing a saved row rewrites all of it, which is not worthwhile if little padding is saved.
  if (row == saved_size_ && (held >= kFullBytes || (row > 2 * kPageBytes && row - held <= row / 8)))
    return true;
  return held >= kFullBytes &&
         (row - held <= row / 16 || held + frame_bytes >= kMaxChunkPages * kOverflowBytes);
}

void Chunk::AddPlainFrame(std::string_view example, std::string_view token) {
  AppendFrame(directory_.end_key(), directory_.salt(), example, token, data_);
  directory_.Add(kFrameHeaderBytes + token.size() + example.size());
  changed_ = true;
}

void Chunk::AddFrame(std::string_view frame, uint64_t positions) {
  data_ += frame;
  directory_.Add(frame.size(), positions);
  changed_ = true;
}

void Chunk::MarkFull() {
  directory_.MarkFull();
  changed_ = true;
}

void Chunk::RemoveLastFrame() {
  directory_.RemoveLast();
  data_.resize(kLocalBytes + directory_.frame_bytes());
  changed_ = true;
}

Status Chunk::Save(Database& db) {
  if (!std::exchange(changed_, false)) return OkStatus();
  if (directory_.frame_bytes() == 0) {
    saved_size_ = 0;
    return db.Run("DELETE FROM chunks WHERE id = ?", directory_.key());
  }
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
