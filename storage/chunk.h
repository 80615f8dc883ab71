// Consecutive records of one collection, packed into one row:
//
//   directory  u32 checksum, u16 count, a u16 size for each position (0 if its record was erased),
//              and zeros up to kLocalBytes
//   frames     for each record: u32 checksum, u16 token size, the producer's token, the example
//   padding    zeros up to PaddedSize()
//
// Each checksum is a CRC-32C seeded with the Key() of its position, so that bytes in the wrong
// place count as damage. Only the directory lies in a B-tree page.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/collection.h"
#include "storage/scan.h"
#include "storage/sql.h"

namespace exampled::storage {

// A chunk in memory, on its way to a row.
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

  // Takes out the records that `doomed` picks, and saves or deletes the row. A damaged record is
  // shown to it as `damaged`, with no token.
  Status Erase(Database& db, absl::FunctionRef<bool(const Record&)> doomed);

 private:
  explicit Chunk(int64_t key);
  // Absent if the row is damaged.
  static std::optional<Chunk> Parse(int64_t key, std::string_view row);
  size_t frame_bytes() const;
  Status StartAnother(Database& db, int64_t key);

  int64_t key_;
  uint16_t count_ = 0;
  std::string data_;
  size_t saved_size_ = 0;
  bool changed_ = false;
};

// Reads records by position. Lasts no longer than its transaction.
class ChunkReader {
 public:
  // `in_order` reads the rest of a chunk along with a record.
  ChunkReader(Database& db, const Collection& collection, bool in_order)
      : db_(db), collection_(collection), in_order_(in_order), blob_(db, "chunks") {}

  // The record's bytes last until the next call. DATA_LOSS if it is missing or not as written.
  Status Read(uint64_t position, Record& record);

  // After Read has failed: the next position that is worth trying.
  uint64_t NextAfterDamage(uint64_t position);

 private:
  Status LoadDirectory(uint64_t position);
  Status Damaged(uint64_t position, std::string_view how) const;

  Database& db_;
  const Collection& collection_;
  bool in_order_;
  BlobReader blob_;
  // The current chunk: its positions, where their frames start, and the part that has been read.
  Range positions_;
  std::vector<uint32_t> offsets_;
  Range loaded_;
  std::string buffer_;
};

// For rows that did not come through SQLite. 0 and false where they are damaged.
size_t CountPositions(int64_t row_key, std::string_view directory);
bool FindInRow(int64_t row_key, std::string_view row, int64_t key, Record& record);

}  // namespace exampled::storage
