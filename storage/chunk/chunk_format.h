// The stored format of a chunk, which packs consecutive records of one collection into one row:
//
//   directory  u32 checksum, u32 salt, u16 count, a u16 size for each position (0 if its record was
//              erased), and zeros up to kLocalBytes
//   frames     for each record: u32 checksum, u16 token size, the producer's token, the example
//   padding    zeros up to PaddedSize()
//
// Only the directory lies in a B-tree page. Each checksum is a CRC-32C seeded with the Key() of its
// position, so that misplaced bytes count as damage. A frame's checksum also covers the
// collection's salt, which no client sees. So neither a frame of an earlier collection with the
// same id, nor one that a client has put inside an example, can pass for a real frame.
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

// The most overflow pages that a chunk has. SQLite's file layer can read this many in one call.
inline constexpr size_t kMaxChunkPages = 15;

// The start of a chunk, which says where the frame of each of its positions lies.
class Directory {
 public:
  static constexpr size_t kHeaderBytes = 10;
  static constexpr size_t kMaxPositions = (kLocalBytes - kHeaderBytes) / 2;

  Directory() = default;
  // Makes an empty directory.
  Directory(int64_t key, uint32_t salt) : key_(key), salt_(salt) {}

  // Parses the start of the row that has this key. Returns nullopt if the directory is damaged.
  static std::optional<Directory> Parse(int64_t key, std::string_view row);
  // Fills the first kLocalBytes of a row.
  void Write(char* row) const;

  // Adds the next position. If `frame_bytes` is 0, the position is a hole that has no record.
  void Add(size_t frame_bytes) { ends_.push_back(this->frame_bytes() + frame_bytes); }

  // These return the Key() of the chunk's first position, and of the one after its last.
  int64_t key() const { return key_; }
  int64_t end_key() const { return key_ + std::ssize(ends_); }
  bool Holds(int64_t key) const { return key >= key_ && key < end_key(); }
  size_t size() const { return ends_.size(); }
  uint32_t salt() const { return salt_; }

  // Returns the bytes that the frame of `key` occupies, counted from the start of the first frame.
  // The directory must hold `key`.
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

// Returns false if the frame is damaged, or belongs to another key or salt.
bool ParseFrame(int64_t key, uint32_t salt, std::string_view frame, Record& record);

}  // namespace exampled::storage
