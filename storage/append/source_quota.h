#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>

#include "storage/append/sources.h"

namespace exampled::storage {

// Bounds the disk space of one user's sources in one collection. Named and anonymous sources have a
// quota each. Measuring takes a scan, so this keeps estimates that can only be too high, and
// measures again when one of them reaches its quota.
class SourceQuota {
 public:
  // Makes room for the source to be saved with a position of this size, or says why there is none.
  // Room for an anonymous source is made by forgetting the idlest others.
  Status Reserve(Database& db, const Source& source, bool anonymous, size_t offset_size,
                 uint64_t named_quota, int64_t age);

  // Drops the estimates. Call it when a transaction fails or a collection is deleted.
  void Reset() { estimates_.clear(); }

 private:
  struct Estimate {
    uint64_t bytes = 0;
    // The store's age when it was last measured.
    int64_t measured_at = 0;
  };

  // By collection, owner, and whether the sources are anonymous.
  std::map<std::tuple<std::string, int64_t, bool>, Estimate> estimates_;
};

}  // namespace exampled::storage
