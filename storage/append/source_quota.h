#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>

#include "storage/append/sources.h"

namespace exampled::storage {

// The quota on the disk space that one user's sources take in one collection. Named and anonymous
// sources have separate quotas. Measuring means reading all of those sources' rows, so this class
// keeps estimates that can only be too high, and measures again when one reaches its quota.
class SourceQuota {
 public:
  // Reserves room to save the source with an offset of `offset_size` bytes, or returns the reason
  // why there is none. To make room for an anonymous source, it deletes the least recently used
  // ones.
  Status Reserve(Database& db, const Collection* collection, const Source& source, bool anonymous,
                 size_t offset_size, uint64_t named_quota, int64_t age);

  // Drops the estimates. Call it when a transaction fails or a collection is deleted.
  void Reset() { estimates_.clear(); }

 private:
  struct Estimate {
    uint64_t bytes = 0;
    // The store's age when `bytes` was last measured.
    int64_t measured_at = 0;
  };

  // The key is the collection, the owner, and whether the sources are anonymous.
  std::map<std::tuple<std::string, int64_t, bool>, Estimate> estimates_;
};

}  // namespace exampled::storage
