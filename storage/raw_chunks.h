#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "storage/scan.h"
#include "storage/sql.h"

namespace exampled::storage {

// Finds chunks by looking at every page of a database's file, for when the tree above them is
// broken or one of their own pages is. The keyed checksums tell what is really a record.
class RawChunks {
 public:
  // The log must have been folded in.
  explicit RawChunks(Database& db);

  // False if the record under this Key() cannot be found whole. Its bytes last until the next call.
  bool Read(int64_t key, Record& record);

  // The first key after this one that a chunk may hold; the greatest key if there is none.
  int64_t Next(int64_t key) const;

 private:
  struct Cell {
    uint32_t page = 0;
    // Where the blob starts in the page, its size, and how many positions it has.
    uint32_t offset = 0;
    uint32_t size = 0;
    uint32_t count = 0;
  };

  bool ReadPage(uint32_t number, std::string& page) const;
  void Index(uint32_t number, std::string_view page);
  std::string Assemble(const Cell& cell) const;

  Database& db_;
  std::map<int64_t, Cell> cells_;
  int64_t row_key_ = -1;
  std::string row_;
};

}  // namespace exampled::storage
