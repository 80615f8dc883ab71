#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "storage/chunk/chunk_finder.h"
#include "storage/chunk/packed_frame.h"
#include "storage/collection/collection.h"

namespace exampled::storage {

class FileMap;
class Mapping;

// A reader that gets records straight from the database file. In order, it makes one system call
// for a chunk, where SQLite makes one for each page. Otherwise it copies them from the mapped file.
//
// The file lags behind the write-ahead log, and may change while it is read. That is safe because a
// position's record never changes, and a frame's checksum covers its collection and position: a
// frame that passes is the right record. The caller reads any other record through SQLite, and also
// asks SQLite whether the position still has a record at all.
class DirectChunkReader {
 public:
  // The most positions in one call of Prefetch.
  static constexpr size_t kPrefetched = 64;

  // Without a `map`, a random read takes two system calls.
  DirectChunkReader(Database& db, FileMap* map) : db_(db), map_(map), finder_(db) {}

  // Call these in each transaction, before the first Read and after the last, on the same thread.
  // If `in_order` is set, reading a record also loads the rest of its chunk.
  void Begin(const Collection& collection, bool in_order);
  void End();

  // Announces the next reads, so that memory and the disk can fetch for all of them at once.
  void Prefetch(std::span<const uint64_t> positions);

  // Returns false if the record cannot be found intact. Its bytes are valid until the next call.
  // The records at the next `ahead` positions are loaded with it, as far as its chunk has them.
  bool Read(uint64_t position, Record& record, uint64_t ahead = 0);

 private:
  // A record's place in the file.
  struct Located {
    uint64_t position = 0;
    Cell cell;
    FramePlace place;
  };

  // Where a frame's bytes come from: `pages_`, the pages that follow the chunk's first in the file,
  // or those that its links lead to.
  enum class Source { kLoaded, kConsecutive, kLinked };

  // Returns whether this thread has had to read from the disk since the last call.
  bool IsCold();
  void PrefetchFrame(const Located& at, bool cold) const;
  bool FindChunk(uint64_t position, ChunkFinder::Path path, Located& at);
  // Moves on to a position in the same chunk. If the chunk lacks it, the place is then useless.
  bool FindFrame(uint64_t position, Located& at) const;
  bool ReadCurrent(uint64_t ahead, Record& record);
  bool LoadPages(const Cell& cell, Range pages);
  bool CopyFrame(const Located& at, bool follow_links);
  bool Copy(uint64_t offset, std::span<char> to);
  bool ReadFrom(const Located& at, Source source, Record& record);

  Database& db_;
  FileMap* const map_;
  ChunkFinder finder_;
  FrameParser parser_;
  int64_t disk_reads_ = 0;

  // Begin resets these for each transaction.
  std::shared_ptr<Mapping> mapping_;
  std::string_view mapped_;
  int64_t collection_ = 0;
  uint32_t salt_ = 0;
  bool in_order_ = false;
  // Whether a chunk's pages have turned out not to be consecutive, so that links must be followed.
  // A prefetched record is still looked for where it was fetched, since each link is a cache miss.
  bool scattered_ = false;
  // Records from this position on seem not to have been checkpointed into the file yet.
  uint64_t not_in_file_from_ = 0;
  std::vector<Located> prefetched_;
  size_t next_prefetched_ = 0;
  // The record that was read last, and which of its chunk's overflow pages are in `pages_`.
  Located current_;
  Range loaded_;
  std::string pages_;
  // A copy of a frame that is not in one piece in `pages_`.
  std::string frame_;
};

}  // namespace exampled::storage
