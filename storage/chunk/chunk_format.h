// Consecutive records of one collection, packed into one row:
//
//   directory  u32 checksum, u32 salt, u16 count, a u16 size for each position (0 if its record was
//              erased), and zeros up to kLocalBytes
//   frames     for each record: u32 checksum, u16 token size, the producer's token, the example
//   padding    zeros up to PaddedSize()
//
// Only the directory lies in a B-tree page. Each checksum is a CRC-32C seeded with the Key() of its
// position, so that bytes in the wrong place count as damage. A frame's also takes in the
// collection's salt, which no client sees: neither a frame of an earlier collection with the same
// id, nor one that a client has put inside an example, can pass for it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/collection/range.h"
#include "storage/collection/record.h"
#include "storage/sqlite/format.h"

namespace exampled::storage {

inline constexpr size_t kFrameHeaderBytes = 6;

// Of overflow pages: as many as SQLite's file layer reads at once.
inline constexpr size_t kMaxChunkPages = 15;

class Directory {
 public:
  static constexpr size_t kHeaderBytes = 10;
  static constexpr size_t kMaxPositions = (kLocalBytes - kHeaderBytes) / 2;

  Directory() = default;
  // An empty one.
  Directory(int64_t key, uint32_t salt) : key_(key), salt_(salt) {}

  // From the start of the row with this key. Absent if it is damaged.
  static std::optional<Directory> Parse(int64_t key, std::string_view row);
  // Fills the first kLocalBytes of a row.
  void Write(char* row) const;

  // Adds the next position: a hole, if `frame_bytes` is 0.
  void Add(size_t frame_bytes) { ends_.push_back(this->frame_bytes() + frame_bytes); }

  // Of its first position, and of the one after its last.
  int64_t key() const { return key_; }
  int64_t end_key() const { return key_ + std::ssize(ends_); }
  bool Holds(int64_t key) const { return key >= key_ && key < end_key(); }
  size_t size() const { return ends_.size(); }
  uint32_t salt() const { return salt_; }

  // Where the frame of a key that it holds lies, counted from the first frame.
  Range FrameExtent(int64_t key) const {
    return {key == key_ ? 0 : ends_[key - key_ - 1], ends_[key - key_]};
  }
  size_t frame_bytes() const { return ends_.empty() ? 0 : ends_.back(); }

 private:
  int64_t key_ = 0;
  uint32_t salt_ = 0;
  std::vector<uint32_t> ends_;
};

void AppendFrame(int64_t key, uint32_t salt, std::string_view example, std::string_view token,
                 std::string& to);

// False if the frame is damaged, or is not the one of this key.
bool ParseFrame(int64_t key, uint32_t salt, std::string_view frame, Record& record);

}  // namespace exampled::storage
