// Event files for TensorBoard: the runs that clients log, and one of the daemon's own activity.
#pragma once

#include <coroutine>
#include <cstdint>
#include <optional>
#include <thread>

#include <absl/functional/function_ref.h>

#include "daemon/config/config.h"
#include "daemon/events/event_store.h"
#include "daemon/runtime/job_queue.h"
#include "daemon/runtime/runtime.h"
#include "ipc/server/loop.h"

namespace exampled::daemon {

// Counts of the daemon's recent work.
struct Activity {
  uint64_t appends = 0;
  uint64_t records_stored = 0;
  uint64_t bytes_stored = 0;
  uint64_t refusals = 0;
  uint64_t records_skipped = 0;
  uint64_t records_streamed = 0;
};

// The asynchronous interface to EventStore. Call it on the event loop. A dedicated thread writes
// the files, in the order of the calls.
class Events {
 public:
  explicit Events(const Config& config, Runtime& runtime);
  Events(const Events&) = delete;
  ~Events();

  Task Log(const wire::LogEvents& request);

  // Adds to the daemon's counters, and to the activity report that will be written soon. A report
  // also holds every cursor's lag, so even an all-zero Activity is worth noting when a cursor has
  // moved.
  void Note(const Activity& activity);

  // Writes the pending report. Activity that is noted afterwards is never written.
  Task Stop();

 private:
  using Work = absl::FunctionRef<Status(const EventSettings&)>;
  struct Job;

  Task OffLoop(Work work);
  void Run();
  void Schedule();
  Detached ReportInBackground();
  Task Report();

  const Config& config_;
  Runtime& runtime_;
  EventStore store_;  // Only `thread_` may use it.
  JobQueue<Job> queue_;

  std::optional<Activity> pending_;
  ipc::Timer timer_;
  bool reporting_ = false;
  bool stopped_ = false;
  std::coroutine_handle<> stopper_;

  std::thread thread_;
};

}  // namespace exampled::daemon
