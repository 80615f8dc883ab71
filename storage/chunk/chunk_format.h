// The stored format of a chunk, which packs consecutive records of one collection into one row:
//
//   directory  u32 checksum, u32 salt, u16 count, an entry for each frame, and zeros up to
//              kLocalBytes
//   frames     each starts with a u32 checksum
//   padding    zeros up to PaddedSize()
//
// A plain chunk has a frame for each position. Its entry is its u16 size, which is 0 if the record
// was erased. After the checksum come a u16 token size, the producer's token, and the example.
//
// A packed chunk has the top bit of its count set. Each frame covers several positions, and its
// entry is its u16 size and the u32 number of those. See packed_frame.h. Compressed records are
// packed, and so are those that compaction has moved. The next two bits of the count tell
// compaction what it need not do: one says that the frames are compressed wherever that helps, and
// the other that the chunk has as many records as it may.
//
// Only the directory lies in a B-tree page. Each checksum is a CRC-32C seeded with the Key() of its
// first position, so that misplaced bytes count as damage. A frame's checksum also covers the
// collection's salt, which no client sees. So neither a frame of an earlier collection with the
// same id, nor one that a client has put inside an example, can pass for a real frame.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/collection/range.h"
#include "storage/collection/record.h"
#include "storage/sqlite/format.h"

namespace exampled::storage {

inline constexpr size_t kChecksumBytes = 4;
// The size of a plain frame without its token and example.
inline constexpr size_t kFrameHeaderBytes = 6;

// The most overflow pages that a chunk has. SQLite's file layer can read this many in one call.
inline constexpr size_t kMaxChunkPages = 15;

// The start of a chunk, which says where each of its frames lies.
class Directory {
 public:
  Directory() = default;
  // Makes an empty directory. Only a packed chunk can be compressed.
  Directory(int64_t key, uint32_t salt, bool packed, bool compressed = false)
      : key_(key), salt_(salt), packed_(packed), compressed_(compressed) {}

  // Parses the start of the row that has this key. Returns nullopt if the directory is damaged.
  static std::optional<Directory> Parse(int64_t key, std::string_view row);
  // Fills the first kLocalBytes of a row.
  void Write(char* row) const;

  // Adds the next frame. If `bytes` is 0, it is a hole that has no record.
  void Add(size_t bytes, uint64_t positions = 1) {
    ends_.push_back(frame_bytes() + bytes);
    if (packed_) position_ends_.push_back(end_key() - key_ + positions);
  }
  void RemoveLast();
  void MarkFull() { full_ = true; }
  // Returns whether Add can take a frame that covers this many positions.
  bool HasRoomFor(uint64_t positions) const;

  // These return the Key() of the chunk's first position, and of the one after its last.
  int64_t key() const { return key_; }
  int64_t end_key() const { return KeyOf(packed_ ? position_ends_.size() : ends_.size()); }
  bool Holds(int64_t key) const { return key >= key_ && key < end_key(); }
  uint32_t salt() const { return salt_; }
  bool packed() const { return packed_; }
  bool compressed() const { return compressed_; }
  bool full() const { return full_; }
  size_t frames() const { return ends_.size(); }
  size_t frame_bytes() const { return ends_.empty() ? 0 : ends_.back(); }

  // Returns the number of the frame that covers `key`, which the directory must hold.
  size_t FrameAt(int64_t key) const { return packed_ ? PackedFrameAt(key) : key - key_; }
  // Returns the Key() of a frame's first position. `frame` may be the one after the last.
  int64_t KeyOf(size_t frame) const {
    return key_ + static_cast<int64_t>(packed_ && frame != 0 ? position_ends_[frame - 1] : frame);
  }
  // Returns the bytes that a frame occupies, counted from the start of the first frame.
  Range Extent(size_t frame) const { return {frame == 0 ? 0 : ends_[frame - 1], ends_[frame]}; }

 private:
  size_t PackedFrameAt(int64_t key) const;

  int64_t key_ = 0;
  uint32_t salt_ = 0;
  bool packed_ = false;
  bool compressed_ = false;
  bool full_ = false;
  // Where each frame ends: in bytes, and for a packed chunk also in positions from the first.
  std::vector<uint32_t> ends_;
  std::vector<uint32_t> position_ends_;
};

// Where one frame lies in its chunk.
struct FramePlace {
  // The number of the next frame, the Key() of this one's first position, and that of the position
  // after its last.
  size_t next = 0;
  int64_t key = 0;
  int64_t end_key = 0;
  // Its bytes, counted from the start of the first frame.
  Range extent;
  bool packed = false;
};

// Moves `place` on to the frame that covers `key`, or returns false if the chunk has none. To
// search from the start, pass a place that has only `end_key` set, to the chunk's key. `row` has
// the first kLocalBytes of the chunk. They are not verified, since a wrong place fails the frame's
// checksum.
bool SeekFrame(std::string_view row, int64_t key, FramePlace& place);

// These two set and verify the checksum at the start of any frame.
void SetFrameChecksum(int64_t key, uint32_t salt, std::span<char> frame);
bool HasRightChecksum(int64_t key, uint32_t salt, std::string_view frame);

// Adds a plain frame.
void AppendFrame(int64_t key, uint32_t salt, std::string_view example, std::string_view token,
                 std::string& to);

// Parses a plain frame. Returns false if it is damaged, or belongs to another key or salt.
bool ParseFrame(int64_t key, uint32_t salt, std::string_view frame, Record& record);

}  // namespace exampled::storage
