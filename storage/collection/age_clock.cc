#include "storage/collection/age_clock.h"

#include <algorithm>
#include <cstdlib>
#include <ctime>

#include "storage/collection/tail.h"
#include "storage/sqlite/sql.h"

namespace exampled::storage {
namespace {

constexpr int64_t kSaveEveryMs = 3'600'000;
// Between saves, the wall clock and the age drift apart by less than this, unless the wall clock
// was set.
constexpr int64_t kJumpMs = 60'000;
// Arrival times never go backwards, unless they are this far in the future. Without that exception,
// every later record would inherit a time from a badly wrong clock.
constexpr int64_t kFarFutureMs = int64_t{30} * 86'400'000;

// Makes the records that arrived before the wall clock was set count as arriving now.
Status ResetArrivalTimes(Database& db, int64_t since_age, Now now) {
  RETURN_IF_ERROR(RetimeTails(db, [&](Now& arrival) {
    if (arrival.age >= since_age) arrival = {std::max(arrival.wall, now.wall), now.age};
  }));
  RETURN_IF_ERROR(db.Run("UPDATE arrivals SET time = max(time, ?), age = ? WHERE age >= ?",
                         now.wall, now.age, since_age));
  return db.Run(
      "UPDATE collections SET last_arrival = max(last_arrival, ?), last_age = ? WHERE last_age >= "
      "?",
      now.wall, now.age, since_age);
}

// Reading every tail takes long, so a time in a tail is suspected only when the clock has just been
// set back, by `jump`.
Status ClampFutureTimes(Database& db, int64_t wall, int64_t jump) {
  ASSIGN_OR_RETURN(const int64_t latest, db.Number(0, "SELECT max(last_arrival) FROM collections"));
  if (latest - wall <= kFarFutureMs && -jump <= kFarFutureMs) return OkStatus();
  RETURN_IF_ERROR(
      RetimeTails(db, [&](Now& arrival) { arrival.wall = std::min(arrival.wall, wall); }));
  RETURN_IF_ERROR(db.Run("UPDATE collections SET last_arrival = ?1 WHERE last_arrival > ?1", wall));
  return db.Run("UPDATE arrivals SET time = ?1 WHERE time > ?1", wall);
}

}  // namespace

StatusOr<AgeClock> AgeClock::Load(Database& db, const Clock& clock) {
  AgeClock age_clock;
  ASSIGN_OR_RETURN(const int64_t last_age, db.Number(0, "SELECT max(last_age) FROM collections"));
  Rows row = db.Query("SELECT anchor_wall, anchor_age, age, unset_since FROM timeline");
  if (row.Next()) {
    age_clock.anchor_ = {row.Int(0), row.Int(1)};
    age_clock.saved_age_ = row.Int(2);
    age_clock.unset_since_ = row.Int(3);
  }
  RETURN_IF_ERROR(row.status());
  age_clock.offset_ = std::max(age_clock.saved_age_, last_age) + 1 - clock.uptime();
  return age_clock;
}

StatusOr<Now> AgeClock::Tick(Database& db, const Clock& clock) {
  Now now{clock.wall(), clock.uptime() + offset_};
  const int64_t jump = (now.wall - anchor_.wall) - (now.age - anchor_.age);
  bool save = now.age - saved_age_ > kSaveEveryMs;
  if (now.wall < kClockIsSetMs) {
    save |= unset_since_ == kNever;
    if (unset_since_ == kNever) unset_since_ = now.age;
  } else if (save |= !settled_ || unset_since_ != kNever || std::abs(jump) > kJumpMs; save) {
    if (!std::exchange(settled_, true) && jump > 0 && jump <= kLongestAbsenceMs) {
      offset_ += jump;
      now.age += jump;
    }
    if (unset_since_ != kNever)
      RETURN_IF_ERROR(ResetArrivalTimes(db, std::exchange(unset_since_, kNever), now));
    RETURN_IF_ERROR(ClampFutureTimes(db, now.wall, jump));
    anchor_ = now;
  }
  if (!save) return now;
  saved_age_ = now.age;
  RETURN_IF_ERROR(db.Run("INSERT OR REPLACE INTO timeline VALUES (1, ?, ?, ?, ?)", anchor_.wall,
                         anchor_.age, saved_age_, unset_since_));
  return now;
}

}  // namespace exampled::storage
