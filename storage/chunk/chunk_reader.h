#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "storage/chunk/chunk_format.h"
#include "storage/collection/collection.h"
#include "storage/sqlite/sql.h"

namespace exampled::storage {

// Reads records by position, through SQLite. Lasts no longer than its transaction.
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
  // The current chunk, and the part of its frames that has been read.
  Directory directory_;
  Range loaded_;
  std::string buffer_;
};

}  // namespace exampled::storage
