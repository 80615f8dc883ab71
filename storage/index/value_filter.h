#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "storage/index/feature_index.h"
#include "storage/index/index_memory.h"
#include "storage/index/segment.h"

namespace exampled::storage {

// The part of a scan's filter that an index can apply. It tries the filter on one record of each
// value, and the scan then passes over the other records of a value that fails, without reading
// them.
class ValueFilter {
 public:
  // Returns false if no example that has the same value of the feature can pass the filter.
  using Test = std::function<bool(std::string_view feature, std::string_view example)>;

  // `features` are those that the filter names. The first of them that has an index is used.
  ValueFilter(std::vector<std::string> features, Test test)
      : features_(std::move(features)), test_(std::move(test)) {}

  // Call this in each transaction, before MayPass. Returns whether there is an index to use.
  StatusOr<bool> Begin(Database& db, const Collection& collection, IndexMemory& memory,
                       bool in_order);

  // Returns false if the record at this position is sure to fail. `budget` is lowered by the work.
  StatusOr<bool> MayPass(Database& db, const Collection& collection, uint64_t position,
                         int64_t& budget) {
    if (position >= index_.covered) return true;
    if (SegmentOf(position) != segment_) RETURN_IF_ERROR(Seek(db, collection, position, budget));
    return failing_ == nullptr || !(*failing_)[position % kSegmentSize];
  }

 private:
  static constexpr uint64_t kNoSegment = UINT64_MAX;

  Status Seek(Database& db, const Collection& collection, uint64_t position, int64_t& budget);

  std::vector<std::string> features_;
  Test test_;
  FeatureIndex index_;
  bool in_order_ = false;
  std::optional<IndexMemory::Share> share_;
  // Whether each value may pass, and the positions in each segment that cannot.
  std::map<uint32_t, bool> verdicts_;
  std::map<uint64_t, SegmentMask> masks_;
  // The segment that was asked about last. Its mask is null if there was no room for it.
  uint64_t segment_ = kNoSegment;
  const SegmentMask* failing_ = nullptr;
};

}  // namespace exampled::storage
