#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "storage/chunk/chunk_format.h"
#include "storage/collection/collection.h"
#include "storage/collection/record.h"
#include "storage/sqlite/sql.h"

namespace exampled::storage {

// KeyAt returns the key of the last chunk that starts at or before `position`, and KeyAfter that of
// the first chunk that starts after it. Each returns -1 if there is no such chunk.
StatusOr<int64_t> KeyAt(Database& db, const Collection& collection, uint64_t position);
StatusOr<int64_t> KeyAfter(Database& db, const Collection& collection, uint64_t position);

// Returns the directory of the chunk with this key, or nullopt if it is damaged. `blob` is left on
// that chunk's row.
StatusOr<std::optional<Directory>> ReadDirectory(BlobReader& blob, int64_t key);

// A chunk that is held in memory to be changed and then saved as a row. See chunk_format.h.
class Chunk {
 public:
  // Makes a chunk that has no frames yet.
  explicit Chunk(Directory directory);

  // Loads the chunk that holds `position`, or else the first one after it. Returns DATA_LOSS if
  // that chunk's directory is damaged, in which case Drop can delete it.
  static StatusOr<std::optional<Chunk>> From(Database& db, const Collection& collection,
                                             uint64_t position);
  static Status Drop(Database& db, const Collection& collection, uint64_t position);

  const Directory& directory() const { return directory_; }
  Range positions() const;
  std::string_view Frame(size_t frame) const;

  // Visits the records among `wanted`, until `visit` returns false. A damaged plain record is
  // passed with `damaged` set and no token. A damaged packed frame is DATA_LOSS, since nobody can
  // tell what it held.
  Status Visit(Range wanted, RecordVisitor visit) const;
  // Does the same, but passes the positions of a damaged packed frame to `on_damage`, which returns
  // whether to go on.
  void Visit(Range wanted, RecordVisitor visit, absl::FunctionRef<bool(Range)> on_damage) const;
  // Returns how many records the chunk has, or nullopt if any of it is damaged. Such a chunk should
  // be left untouched, because writing its pages again would renew the checksums from which a
  // repair can correct a flipped bit.
  std::optional<size_t> CountIfSound() const;

  // Removes the records among `wanted` that `should_remove` picks, and saves the row, or deletes it
  // if none is left. Damage is treated as in Visit, except that a packed frame which lies before
  // `first_kept` is just dropped. DATA_LOSS comes before `should_remove` is called.
  Status Erase(Database& db, Range wanted, uint64_t first_kept,
               absl::FunctionRef<bool(const Record&)> should_remove);

  // Returns whether a frame of this size, which covers this many positions, belongs in a new chunk.
  bool IsFullFor(size_t frame_bytes, uint64_t positions = 1) const;
  void AddPlainFrame(std::string_view example, std::string_view token);
  void AddFrame(std::string_view frame, uint64_t positions);
  void RemoveLastFrame();
  void MarkFull();

  // Saves the row if it has changed, or deletes it if it has no records.
  Status Save(Database& db);
  // Saves the row, and becomes an empty chunk that starts at `key`.
  Status StartAnother(Database& db, int64_t key);

 private:
  // Returns nullopt if the row is damaged.
  static std::optional<Chunk> Parse(int64_t key, std::string_view row);
  Range PositionsOf(size_t frame) const;
  Record PlainRecord(size_t frame) const;

  Directory directory_;
  // The row's bytes, except for the directory and the padding, which Save fills in.
  std::string data_;
  size_t saved_size_ = 0;
  bool changed_ = false;
};

}  // namespace exampled::storage
