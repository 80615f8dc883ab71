#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "base/status.h"
#include "daemon/events/run_files.h"

namespace exampled::tf {
class Event;
}  // namespace exampled::tf

namespace exampled::wire {
class LogEvents;
}  // namespace exampled::wire

namespace exampled::daemon {

// The run in which the daemon records its own activity.
inline constexpr std::string_view kOwnRun = "exampled";

// The most runs that clients may create. Together with the quota for each run, this bounds the size
// of the events folder.
inline constexpr size_t kMaxRuns = 256;

// The settings for event files, copied from the configuration so that another thread can use them.
struct EventSettings {
  std::string folder;
  uint64_t max_run_bytes = 0;
};

// The writer of all runs' TensorBoard event files. Its calls block on the disk, and it is not
// thread-safe.
class EventStore {
 public:
  // Writes all of a client's events, or none of them.
  Status Log(const EventSettings& settings, const wire::LogEvents& request);

  // Appends an event to the daemon's own run, and numbers it with the run's next TensorBoard step.
  Status LogOwn(const EventSettings& settings, tf::Event& event);

 private:
  bool IsCached(const EventSettings& settings, std::string_view run) const;
  Status Append(const EventSettings& settings, std::string_view run, std::string_view records);

  std::string folder_;  // The events folder that `runs_` describes.
  std::map<std::string, RunFiles, std::less<>> runs_;
  int64_t own_step_ = 0;
};

}  // namespace exampled::daemon
