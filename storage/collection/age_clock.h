// The store's two kinds of time. Wall time is for people. Age is for deciding that something is
// old: it counts time that has really passed, so that setting the wall clock, rightly or wrongly,
// ages nothing.
#pragma once

#include <cstdint>
#include <functional>

#include "base/clock.h"
#include "base/status.h"

namespace exampled::storage {

class Database;

// The store's sources of time, in milliseconds. Both functions may be called from any thread.
struct Clock {
  // Returns the time since 1970, as far as the device knows.
  std::function<int64_t()> wall = WallClockMs;
  // Returns the time since some fixed moment, including time spent suspended.
  std::function<int64_t()> uptime = [] { return Uptime().count(); };
};

// One moment in both kinds of time, in milliseconds.
struct Now {
  int64_t wall = 0;
  // The store's age.
  int64_t age = 0;

  bool operator==(const Now&) const = default;
};

// The clock that keeps the store's age. While the daemon runs, the age advances with the uptime.
// Only the wall clock can tell the time between two runs, and it is believed if it is set and
// reports at most kLongestAbsenceMs.
class AgeClock {
 public:
  // A wall clock that shows a time before 2026 has not been set.
  static constexpr int64_t kClockIsSetMs = 1'767'225'600'000;
  static constexpr int64_t kLongestAbsenceMs = int64_t{180} * 86'400'000;

  static StatusOr<AgeClock> Load(Database& db, const Clock& clock);

  // Returns the current time. Call it at the start of each write transaction, on a copy of the age
  // clock, and keep that copy only if the transaction commits.
  StatusOr<Now> Tick(Database& db, const Clock& clock);

 private:
  static constexpr int64_t kNever = -1;

  // The age minus the uptime.
  int64_t offset_ = 0;
  // Whether the time between the last run and this one has been counted.
  bool settled_ = false;
  // These three are saved in the database: a moment at which the wall clock was valid, the latest
  // age, and the age since which records have been arriving while the wall clock was not set.
  Now anchor_;
  int64_t saved_age_ = 0;
  int64_t unset_since_ = kNever;
};

}  // namespace exampled::storage
