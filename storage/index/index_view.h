#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "storage/index/feature_index.h"
#include "storage/index/index_memory.h"

namespace exampled::storage {

// The records that a range had at one version of the collection, by value, in memory. A view never
// changes. It takes at most two bytes for each record, and shares its segments with other views.
class IndexView {
 public:
  // What a view shows.
  struct Extent {
    Range positions;
    uint64_t version = 0;
    bool with_runs = false;
    bool operator==(const Extent&) const = default;
  };

  // The records of one value. They are numbered from 0, in order of position.
  struct Value {
    uint32_t id = 0;
    uint64_t records = 0;
    Range pieces;
  };

  // Some records of one value that have consecutive ranks.
  struct Run {
    uint32_t value = 0;  // An index into values().
    uint64_t first_record = 0;
    uint64_t records = 0;
    uint64_t first_rank = 0;
  };

  // Returns null if the removal log does not lead back to the version. It takes the segments that
  // have not changed from `earlier`, which is null or a view of the same index and kind.
  static StatusOr<std::shared_ptr<const IndexView>> Make(Database& db, const Collection& collection,
                                                         const FeatureIndex& index, Extent extent,
                                                         const IndexView* earlier,
                                                         IndexMemory& memory);

  IndexView(Extent extent, IndexMemory& memory) : extent_(extent), share_(memory) {}

  const Extent& extent() const { return extent_; }
  // These are sorted by id, and each has a record.
  const std::vector<Value>& values() const { return values_; }
  // These are sorted by value and position. There are none unless the extent asks for them.
  const std::vector<Run>& runs() const { return runs_; }
  // Returns a checksum of which records have which value.
  uint64_t digest() const { return digest_; }
  size_t bytes() const { return bytes_; }

  uint64_t PositionOf(const Value& value, uint64_t record) const;
  // Fills `positions` with those of the value's records from `first_record` on.
  void PositionsOf(const Value& value, uint64_t first_record, std::span<uint64_t> positions) const;
  // Returns how many of the value's records lie before `position`.
  uint64_t RecordsBefore(const Value& value, uint64_t position) const;

 private:
  struct Segment;
  // The records of one value in one segment.
  struct Piece {
    uint64_t PositionOf(uint64_t record) const {
      return base + (offsets == nullptr ? record - first_record : offsets[record - first_record]);
    }

    uint64_t first_record = 0;
    uint64_t base = 0;
    // This is null if the records are at consecutive positions.
    const uint16_t* offsets = nullptr;
  };

  const Piece* PieceOf(const Value& value, uint64_t record) const;
  // Works out all else from the segments.
  Status Assemble();
  // Makes one run of those that continue from segment to segment.
  void JoinRuns();

  Extent extent_;
  IndexMemory::Share share_;
  std::vector<std::shared_ptr<const Segment>> segments_;
  std::vector<Value> values_;
  std::vector<Piece> pieces_;
  std::vector<Run> runs_;
  uint64_t digest_ = 0;
  size_t bytes_ = 0;
};

}  // namespace exampled::storage
