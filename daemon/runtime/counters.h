#pragma once

#include <cstdint>
#include <map>

#include "base/status.h"

namespace exampled::daemon {

// What the daemon has done since it started, for monitoring.
struct Counters {
  uint64_t records_stored = 0;
  uint64_t records_skipped = 0;
  uint64_t records_streamed = 0;
  uint64_t evictions = 0;
  // The requests that were answered with an error, by its code.
  std::map<StatusCode, uint64_t> refusals;
};

}  // namespace exampled::daemon
