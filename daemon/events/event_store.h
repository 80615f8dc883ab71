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

// Clients' runs. With the bound on each run's size, this bounds the whole folder.
inline constexpr size_t kMaxRuns = 256;

struct EventSettings {
  std::string folder;
  uint64_t max_run_bytes = 0;
};

// Every run's files. Calls wait for the disk, and are for one thread at a time.
class EventStore {
 public:
  // Writes a client's events, all or none.
  Status Log(const EventSettings& settings, const wire::LogEvents& request);

  // Adds to the daemon's own run, at the step after its last.
  Status LogOwn(const EventSettings& settings, tf::Event& event);

 private:
  bool Knows(const EventSettings& settings, std::string_view run) const;
  Status Append(const EventSettings& settings, std::string_view run, std::string_view records);

  std::string folder_;  // The one that `runs_` describes.
  std::map<std::string, RunFiles, std::less<>> runs_;
  int64_t own_step_ = 0;
};

}  // namespace exampled::daemon
