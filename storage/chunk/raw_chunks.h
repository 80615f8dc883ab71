#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "storage/chunk/chunk_format.h"
#include "storage/collection/collection.h"
#include "storage/sqlite/sql.h"

namespace exampled::storage {

// Finds chunks by looking at every page of a database's file, for when the tree above them is
// broken or one of their own pages is. The keyed checksums tell what is really a record.
class RawChunks {
 public:
  // The log must have been folded in.
  explicit RawChunks(Database& db);

  // What the chunks say of each collection: its id and salt, and the range of its positions.
  std::vector<Collection> Collections() const;

  // False if the record under this Key() cannot be found whole. Its bytes last until the next call.
  bool Read(int64_t key, Record& record);

  // The first key after this one that a chunk may hold; the greatest key if there is none.
  int64_t Next(int64_t key) const;

 private:
  struct Found {
    Directory directory;
    uint32_t first_overflow = 0;
  };

  std::string Assemble(const Found& chunk) const;

  Database& db_;
  std::map<int64_t, Found> chunks_;
  // Of the chunk last read from.
  int64_t frames_key_ = -1;
  std::string frames_;
};

}  // namespace exampled::storage
