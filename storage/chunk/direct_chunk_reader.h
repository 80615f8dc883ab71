#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include <absl/container/btree_map.h>

#include "storage/chunk/packed_frame.h"
#include "storage/collection/collection.h"
#include "storage/sqlite/file_pages.h"

namespace exampled::storage {

// A reader that gets records straight from the database file. It makes one system call for a chunk
// or for a single record, where SQLite makes one for each page on the way.
//
// The file lags behind the write-ahead log, and what this class has cached may be out of date. That
// is safe because a position's record never changes, and a frame's checksum covers its collection
// and position: a frame that passes is the right record. The caller reads any other record through
// SQLite, and also asks SQLite whether the position still has a record at all.
class DirectChunkReader {
 public:
  explicit DirectChunkReader(Database& db) : db_(db) {}

  // Call this in each transaction, before the first Read. If `in_order` is set, reading a record
  // also loads the rest of its chunk.
  void Begin(const Collection& collection, bool in_order);

  // Returns false if the record cannot be found intact. Its bytes are valid until the next call.
  // The records at the next `ahead` positions are loaded with it, as far as its chunk has them.
  bool Read(uint64_t position, Record& record, uint64_t ahead = 0);

 private:
  // A chunk and its location in the file.
  struct Located {
    Directory directory;
    // The numbers of its overflow pages. They are guesses until their links have been followed.
    std::vector<uint32_t> pages;
  };

  Located* Find(int64_t key);
  // Searches the chunks table's B-tree in the file, and caches the chunk that holds `key`.
  void Search(int64_t key);
  bool CacheChunkInLeaf(uint32_t page, int64_t key, uint32_t& before);
  void CacheChunk(const Cell& cell);
  bool ReadFrom(Located& chunk, int64_t key, uint64_t ahead, Record& record);
  bool LoadFrames(const Located& chunk, Range extent);
  bool LoadPages(Located& chunk, size_t first);

  Database& db_;
  uint32_t root_ = 0;
  absl::btree_map<int64_t, Located> chunks_;
  size_t chunk_bytes_ = 0;

  // Begin resets these for each transaction.
  int64_t collection_ = 0;
  uint32_t salt_ = 0;
  bool in_order_ = false;
  // Records from this position on seem not to have been checkpointed into the file yet.
  uint64_t not_in_file_from_ = 0;
  // The B-tree's inner pages that have been read, and the leaf that was read last.
  std::unordered_map<uint32_t, std::string> inner_;
  uint32_t leaf_number_ = 0;
  std::string leaf_;

  // The chunk that was read last, and the range of its frame bytes that is in the buffer.
  Located* current_ = nullptr;
  Range loaded_;
  const char* loaded_at_ = nullptr;
  std::string buffer_;
  FrameParser parser_;
};

}  // namespace exampled::storage
