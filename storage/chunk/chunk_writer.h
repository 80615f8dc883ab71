#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "storage/chunk/chunk.h"

namespace exampled::storage {

// A writer that puts records into chunks, in the order of their positions. No chunk that is stored
// may cover those positions.
class ChunkWriter {
 public:
  // A collection that is compressed gets packed chunks. So does any other if `sparse` is set, which
  // it must be if there are gaps between the records.
  ChunkWriter(Database& db, const Collection& collection, bool sparse);

  // Goes on with the chunk that ends where the collection's tail begins, if it is sound and of the
  // right kind. Call it first, if at all.
  Status Resume(const Collection& collection);

  Status Add(const Record& record);
  // Stores all that has been added. More may be added afterwards.
  Status Save();

  // Returns the first position of the chunk that has the newest frame.
  uint64_t chunk_begin() const { return chunk_.positions().begin; }

 private:
  // The end of a run of entries, in bytes of `entries_` and as a position.
  struct Cut {
    size_t bytes = 0;
    uint64_t position = 0;
    size_t records = 0;
  };

  Status AddPacked(const Record& record);
  // Turns the waiting entries into frames.
  Status FinishFrames();
  Status AddFrame(std::string_view frame, Cut begin, Cut end);

  Database& db_;
  int64_t collection_;
  bool compress_;
  Chunk chunk_;
  size_t records_in_chunk_ = 0;
  // The entries that wait to become a packed frame. The first cut is their start and the last is
  // their end. The others are where they are split if they do not compress.
  std::string entries_;
  std::vector<Cut> cuts_;
};

}  // namespace exampled::storage
