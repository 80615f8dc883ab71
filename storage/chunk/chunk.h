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

// The key of the last chunk that starts at or before `position`, and of the first after; or -1.
StatusOr<int64_t> KeyAt(Database& db, const Collection& collection, uint64_t position);
StatusOr<int64_t> KeyAfter(Database& db, const Collection& collection, uint64_t position);

// A chunk in memory, on its way to a row. See chunk_format.h.
class Chunk {
 public:
  // An empty one that starts at the collection's next position.
  explicit Chunk(const Collection& collection);

  // The chunk that ends at the collection's next position, or else an empty one.
  static StatusOr<Chunk> Tail(Database& db, const Collection& collection);

  // Adds the record at the next position. If the chunk is full, saves it and starts another.
  Status Append(Database& db, std::string_view example, std::string_view token);

  // Leaves holes up to `position`, or starts another chunk there.
  Status SkipTo(Database& db, uint64_t position);

  Status Save(Database& db);

  // The chunk that holds `position`, or else the first after it. DATA_LOSS if its directory is
  // damaged; Drop then removes it.
  static StatusOr<std::optional<Chunk>> From(Database& db, const Collection& collection,
                                             uint64_t position);
  static Status Drop(Database& db, const Collection& collection, uint64_t position);

  Range positions() const;

  // Takes out the records that `should_remove` picks, and saves or deletes the row. A damaged
  // record is shown to it as `damaged`, with no token.
  Status Erase(Database& db, absl::FunctionRef<bool(const Record&)> should_remove);

 private:
  explicit Chunk(Directory directory);
  // Absent if the row is damaged.
  static std::optional<Chunk> Parse(int64_t key, std::string_view row);
  bool IsFullFor(size_t frame_bytes) const;
  Status StartAnother(Database& db, int64_t key);

  Directory directory_;
  // The row, but for its directory and padding, which Save fills in.
  std::string data_;
  size_t saved_size_ = 0;
  bool changed_ = false;
};

}  // namespace exampled::storage
