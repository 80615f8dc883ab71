// The frames of a packed chunk. After its checksum, a frame has a byte that is 1 if the rest is a
// Zstandard frame, and 0 if it is not compressed. That rest is a list of entries, one for each
// record: three varints, and then the producer's token and the example. The varints are the number
// of positions without a record before this one, and the sizes of the token and the example.
//
// No dictionary is used, because it would hold bytes of examples that erasure does not reach.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/chunk/chunk_format.h"

namespace exampled::storage {

// Adds a record's entry. `expected` is the position after the last entry's, or the frame's first.
void AppendEntry(const Record& record, uint64_t expected, std::string& entries);

// Returns a frame of these entries. It is compressed if `compress` is set and that saves an eighth.
std::string MakePackedFrame(int64_t key, uint32_t salt, std::string_view entries, bool compress);
bool IsCompressed(std::string_view frame);

// A parser of frames of either kind. It keeps the records of the last packed one, so that they are
// unpacked only once.
class FrameParser {
 public:
  // Finds the record under `key`, given the bytes of the frame that covers it. Returns false if the
  // frame is damaged or lacks the record. The record's bytes are valid until the next call.
  bool Parse(const Directory& directory, int64_t key, std::string_view frame, Record& record) {
    if (!directory.packed()) return ParseFrame(key, directory.salt(), frame, record);
    return Unpack(directory.KeyOf(directory.FrameAt(key)), directory.salt(), frame) &&
           Recall(PositionOf(key), record);
  }
  // Finds a record among those that are kept.
  bool Recall(uint64_t position, Record& record) {
    return !records_.empty() && Search(position, record);
  }
  void Clear() { records_.clear(); }

  // Keeps the records of a packed frame, or returns false if it is damaged.
  bool Unpack(int64_t key, uint32_t salt, std::string_view frame);
  std::span<const Record> records() const { return records_; }

 private:
  bool Search(uint64_t position, Record& record);

  std::string entries_;
  std::vector<Record> records_;
  // Where in `records_` a read in order goes on.
  size_t next_ = 0;
};

}  // namespace exampled::storage
