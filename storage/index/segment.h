// A segment is the part of a feature index that covers 65,536 consecutive positions.
//
// Its row lists its entries, sorted by value and then by position. An entry is a varint: twice the
// distance from the entry before it. If it has another value than that entry, or not the next rank,
// it is three varints instead: twice its offset plus one, its value, and its rank.
#pragma once

#include <bitset>
#include <cstdint>
#include <span>
#include <vector>

#include "storage/collection/collection.h"

namespace exampled::storage {

inline constexpr int kSegmentBits = 16;
inline constexpr size_t kSegmentSize = size_t{1} << kSegmentBits;

constexpr uint64_t SegmentOf(uint64_t position) { return position >> kSegmentBits; }
constexpr Range SegmentPositions(uint64_t segment) {
  return {segment << kSegmentBits, (segment + 1) << kSegmentBits};
}

// One record in a feature index.
struct IndexEntry {
  // The ids of values start after these two, which stand for a record that lacks the feature, and
  // for one whose value did not fit into the index.
  static constexpr uint32_t kMissing = 0;
  static constexpr uint32_t kOverflow = 1;

  // The record's number among those of its value. Two records have consecutive ranks only if no
  // record of that value can have come between them.
  uint64_t rank = 0;
  uint32_t value = 0;
  // The record's position, counted from the start of the segment.
  uint32_t offset = 0;
};

// A set of the positions in one segment, by their offsets.
using SegmentMask = std::bitset<kSegmentSize>;

// Adds the positions, which must lie in one segment, to the mask.
void AddToMask(Range positions, SegmentMask& mask);
// Returns those of the positions, which must lie in one segment, that have a record.
StatusOr<SegmentMask> LiveMask(Database& db, const Collection& collection, Range positions);

// The segments of one index, within one transaction.
class SegmentTable {
 public:
  // `index` is the id of the index's row.
  SegmentTable(Database& db, int64_t index);

  // Returns the numbers of the segments that have entries and overlap `positions`, in order.
  StatusOr<std::vector<uint64_t>> List(Range positions);
  // Replaces the contents of `entries`. A segment that was never saved has none.
  Status Load(uint64_t segment, std::vector<IndexEntry>& entries);
  Status Save(uint64_t segment, std::span<const IndexEntry> entries);
  Status DeleteAll();

 private:
  int64_t KeyOf(uint64_t segment) const { return first_key_ + static_cast<int64_t>(segment); }

  Database& db_;
  int64_t first_key_;
};

}  // namespace exampled::storage
