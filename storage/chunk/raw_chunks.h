#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "storage/chunk/packed_frame.h"
#include "storage/collection/collection.h"
#include "storage/sqlite/sql.h"

namespace exampled::storage {

// A reader for repairs, which finds chunks by examining every page of the database file. It works
// when the B-tree above a chunk is damaged, or one of the chunk's own pages is. The checksums are
// seeded with keys, so they tell real records from other bytes.
class RawChunks {
 public:
  // The write-ahead log must have been checkpointed.
  explicit RawChunks(Database& db);

  // Returns what the chunks reveal of each collection: its id, salt and range of positions.
  std::vector<Collection> Collections() const;

  // Returns false if the record under this Key() cannot be found intact. Its bytes are valid until
  // the next call.
  bool Read(int64_t key, Record& record);

  // Returns the first key after `key` that a chunk holds, or the largest int64_t if there is none.
  int64_t Next(int64_t key) const;

 private:
  struct Found {
    Directory directory;
    uint32_t first_overflow = 0;
  };

  std::string Assemble(const Found& chunk) const;

  Database& db_;
  std::map<int64_t, Found> chunks_;
  // The key and the frames of the chunk that was read last.
  int64_t frames_key_ = -1;
  std::string frames_;
  FrameParser parser_;
};

}  // namespace exampled::storage
