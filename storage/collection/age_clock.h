// Two kinds of time. Wall time is for people. Age is for deciding that something is old: it counts
// time that has really passed, so that setting the clock, rightly or wrongly, ages nothing.
#pragma once

#include <cstdint>
#include <functional>

#include "base/clock.h"
#include "base/status.h"

namespace exampled::storage {

class Database;

// In milliseconds. Both are called from any thread.
struct Clock {
  // Since 1970, as far as the device knows.
  std::function<int64_t()> wall = WallClockMs;
  // Since any fixed moment, time asleep included.
  std::function<int64_t()> uptime = [] { return Uptime().count(); };
};

struct Now {
  int64_t wall = 0;
  // The store's age.
  int64_t age = 0;
};

// While the daemon runs, the store ages by the uptime. For the time between runs there is only the
// wall clock to ask, which is believed if it is set and claims at most kLongestAbsenceMs.
class AgeClock {
 public:
  // A clock before 2026 has not been set.
  static constexpr int64_t kClockIsSetMs = 1'767'225'600'000;
  static constexpr int64_t kLongestAbsenceMs = int64_t{180} * 86'400'000;

  static StatusOr<AgeClock> Load(Database& db, const Clock& clock);

  // Begins each writing transaction. Keep the changed timeline only if that commits.
  StatusOr<Now> Tick(Database& db, const Clock& clock);

 private:
  static constexpr int64_t kNever = -1;

  // The age less the uptime.
  int64_t offset_ = 0;
  // Whether the time between the last run and this one has been counted.
  bool settled_ = false;
  // As saved: a moment at which the clock was set, the newest age, and the age from which records
  // have been arriving without a set clock.
  Now anchor_;
  int64_t saved_age_ = 0;
  int64_t unset_since_ = kNever;
};

}  // namespace exampled::storage
