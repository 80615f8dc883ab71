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

// A chunk that is held in memory to be changed and then saved as a row. See chunk_format.h.
class Chunk {
 public:
  // Makes an empty chunk that starts at the collection's next position.
  explicit Chunk(const Collection& collection);

  // Loads the chunk that ends at the collection's next position. If there is none, or it is
  // damaged, this returns an empty chunk that starts there.
  static StatusOr<Chunk> Tail(Database& db, const Collection& collection);

  // Adds the record at the next position. If the chunk is full, saves it and starts another.
  Status Append(Database& db, std::string_view example, std::string_view token);

  // Makes `position` the next position, by leaving holes up to it or starting another chunk there.
  Status SkipTo(Database& db, uint64_t position);

  Status Save(Database& db);

  // Loads the chunk that holds `position`, or else the first one after it. Returns DATA_LOSS if
  // that chunk's directory is damaged, in which case Drop can delete it.
  static StatusOr<std::optional<Chunk>> From(Database& db, const Collection& collection,
                                             uint64_t position);
  static Status Drop(Database& db, const Collection& collection, uint64_t position);

  Range positions() const;

  // Removes the records that `should_remove` picks, and saves the row, or deletes it if none is
  // left. A damaged record is passed to `should_remove` with `damaged` set and no token.
  Status Erase(Database& db, absl::FunctionRef<bool(const Record&)> should_remove);

 private:
  explicit Chunk(Directory directory);
  // Returns nullopt if the row is damaged.
  static std::optional<Chunk> Parse(int64_t key, std::string_view row);
  bool HasDamagedRecord() const;
  bool IsFullFor(size_t frame_bytes) const;
  Status StartAnother(Database& db, int64_t key);

  Directory directory_;
  // The row's bytes, except for the directory and the padding, which Save fills in.
  std::string data_;
  size_t saved_size_ = 0;
  bool changed_ = false;
};

}  // namespace exampled::storage
