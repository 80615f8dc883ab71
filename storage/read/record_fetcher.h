#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "storage/chunk/chunk_reader.h"
#include "storage/chunk/direct_chunk_reader.h"

namespace exampled::storage {

// A reader that gets records straight from the file where it can, and otherwise through SQLite. It
// must not outlive its transaction.
class RecordFetcher {
 public:
  // `direct` may be null. If `in_order` is set, reading a record also loads the rest of its chunk.
  RecordFetcher(Database& db, const Collection& collection, DirectChunkReader* direct,
                bool in_order)
      : direct_(direct), chunks_(db, collection, in_order) {
    if (direct != nullptr) direct->Begin(collection, in_order);
  }
  RecordFetcher(const RecordFetcher&) = delete;
  ~RecordFetcher() {
    if (direct_ != nullptr) direct_->End();
  }

  // See DirectChunkReader for these two. The record's bytes are valid until the next call.
  void Prefetch(std::span<const uint64_t> positions) {
    if (direct_ != nullptr) direct_->Prefetch(positions);
  }
  Status Read(uint64_t position, Record& record, uint64_t ahead = 0) {
    if (direct_ != nullptr && direct_->Read(position, record, ahead)) return OkStatus();
    return chunks_.Read(position, record);
  }

  // Reads the records at these rising positions, which are all valid until the next call. Fails if
  // they have more than `max_bytes`.
  StatusOr<std::span<const Record>> ReadWindow(std::span<const uint64_t> positions,
                                               size_t max_bytes);
  size_t window_bytes() const { return bytes_.size(); }

 private:
  DirectChunkReader* direct_;
  ChunkReader chunks_;
  std::vector<Record> window_;
  std::string bytes_;
};

}  // namespace exampled::storage
