#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "storage/chunk/packed_frame.h"
#include "storage/collection/collection.h"
#include "storage/sqlite/sql.h"

namespace exampled::storage {

// A reader that gets records by position, from the tail or through SQLite.
// It must not outlive its transaction.
class ChunkReader {
 public:
  // If `in_order` is set, reading a record also loads the rest of its chunk.
  ChunkReader(Database& db, const Collection& collection, bool in_order)
      : db_(db), collection_(collection), in_order_(in_order), blob_(db, "chunks") {}

  // The record's bytes are valid until the next call. Returns DATA_LOSS if the record is missing or
  // damaged.
  Status Read(uint64_t position, Record& record);

  // Returns the next position that is worth trying after Read has failed at `position`.
  uint64_t NextAfterDamage(uint64_t position);

 private:
  Status LoadDirectory(uint64_t position);
  Status Damaged(uint64_t position, std::string_view how) const;

  Database& db_;
  const Collection& collection_;
  bool in_order_;
  BlobReader blob_;
  // The current chunk's directory, and the range of its frame bytes that `buffer_` holds.
  Directory directory_;
  Range loaded_;
  std::string buffer_;
  FrameParser parser_;
};

}  // namespace exampled::storage
