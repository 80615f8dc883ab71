// The removal log, which says in what order a collection's records were removed.
//
// A read that draws on a feature index is defined by the records that it found when it was opened.
// Its tokens hold the collection's version at that time, and those records are the ones that are
// there now, plus the ones that the log has after that version. Only a collection that has an index
// keeps a log. Each row is a run of positions, under Key(collection, the version after it).
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "storage/index/segment.h"

namespace exampled::storage {

// Notes that these runs of records have just been removed, which `collection` already reflects.
Status LogRemovals(Database& db, const Collection& collection, std::span<const Range> runs);

// A stretch of the log.
struct Removals {
  // The first and the last offset of a run within a segment.
  struct Run {
    uint16_t first = 0;
    uint16_t last = 0;
  };

  // Returns the positions of one segment that were removed.
  SegmentMask MaskOf(uint64_t segment) const;

  std::map<uint64_t, std::vector<Run>> by_segment;
  // The version at the end of the stretch.
  uint64_t version = 0;
};

// Loads the log from one version to another, or as much of that as lies in `max_segments` segments.
// Returns nullopt if the log does not reach back that far.
StatusOr<std::optional<Removals>> LoadRemovals(Database& db, const Collection& collection,
                                               Range versions, size_t max_segments = SIZE_MAX);

// Returns the version at which the log starts.
StatusOr<uint64_t> OldestLoggedVersion(Database& db, const Collection& collection);
// Makes the log start at `version`.
Status TrimRemovalLog(Database& db, const Collection& collection, uint64_t version);

}  // namespace exampled::storage
