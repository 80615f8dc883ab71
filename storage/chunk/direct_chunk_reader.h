#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include <absl/container/btree_map.h>

#include "storage/chunk/chunk_format.h"
#include "storage/collection/collection.h"
#include "storage/sqlite/file_pages.h"

namespace exampled::storage {

// Reads records straight from the database's file, with one system call for a chunk or for a single
// record, where SQLite makes one for each page on the way.
//
// The file lags behind the log, and what is remembered of it here may be out of date. That is safe
// because a position's record never changes, and a frame's checksum names its collection and
// position: whatever passes is the record. Whatever does not is left to SQLite, which also decides
// whether the position still has a record at all.
class DirectChunkReader {
 public:
  explicit DirectChunkReader(Database& db) : db_(db) {}

  // Call it in each transaction, before the first Read. `in_order` reads the rest of a chunk along
  // with a record.
  void Begin(const Collection& collection, bool in_order);

  // False if it cannot find the record whole. Its bytes last until the next call.
  bool Read(uint64_t position, Record& record);

 private:
  struct Located {
    Directory directory;
    // Its overflow pages: a guess, until they have been followed.
    std::vector<uint32_t> pages;
  };

  Located* Find(int64_t key);
  // Searches the file's tree, and remembers the chunk that holds `key`.
  void Search(int64_t key);
  bool NoteLeaf(uint32_t page, int64_t key, uint32_t& before);
  void Remember(const Cell& cell);
  bool ReadFrom(Located& chunk, int64_t key, Record& record);
  bool LoadFrame(const Located& chunk, Range extent);
  bool LoadPages(Located& chunk, size_t first);

  Database& db_;
  uint32_t root_ = 0;
  absl::btree_map<int64_t, Located> chunks_;
  size_t chunk_bytes_ = 0;

  // Of this transaction.
  int64_t collection_ = 0;
  uint32_t salt_ = 0;
  bool in_order_ = false;
  // Records from here on seem not to have reached the file yet.
  uint64_t horizon_ = 0;
  // Inner pages of the tree, and the leaf that was read last.
  std::unordered_map<uint32_t, std::string> inner_;
  uint32_t leaf_number_ = 0;
  std::string leaf_;

  // The chunk last read from, and which of its frames are in the buffer.
  Located* current_ = nullptr;
  Range loaded_;
  const char* loaded_at_ = nullptr;
  std::string buffer_;
};

}  // namespace exampled::storage
