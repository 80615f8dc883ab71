#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "storage/sqlite/file_pages.h"

namespace exampled::storage {

// A search of the chunks table's B-tree as it lies in the file, which may be behind the write-ahead
// log or changing. So whatever it finds is only a guess.
class ChunkFinder {
 public:
  explicit ChunkFinder(Database& db) : db_(db) {}

  // Call this in each transaction. `mapped` is the file in memory, or empty to use system calls.
  void Begin(std::string_view mapped);

  // The leaf that has a key, if the table does, and the nearest subtree to the left of that leaf.
  struct Path {
    uint32_t leaf = 0;
    uint32_t before = 0;
  };
  // Only the first call in a transaction reads the leaf, so that the caller can prefetch others.
  Path Descend(int64_t key);
  // Returns the last chunk that starts at or before the key. It is valid until the next call.
  std::optional<Cell> CellOn(Path path, int64_t key);

  // Returns the page, or one of zeros if there is none. It is valid until the next call.
  std::string_view Page(uint32_t number);

 private:
  Database& db_;
  uint32_t root_ = 0;
  std::string_view mapped_;
  // The number of inner pages on the way to a leaf, or -1 until that is known.
  int depth_ = -1;
  // Without a mapping, these keep the inner pages that have been read, and the last other page.
  std::unordered_map<uint32_t, std::string> inner_;
  uint32_t last_number_ = 0;
  std::string last_;
};

}  // namespace exampled::storage
