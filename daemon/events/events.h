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

// What has just happened.
struct Activity {
  uint64_t appends = 0;
  uint64_t records_stored = 0;
  uint64_t bytes_stored = 0;
  uint64_t refusals = 0;
  uint64_t records_streamed = 0;
};

// Called on the loop. The files are written on a thread of its own, in the order of the calls.
class Events {
 public:
  explicit Events(const Config& config, Runtime& runtime);
  Events(const Events&) = delete;
  ~Events();

  Task Log(const wire::LogEvents& request);

  // Adds to the report that is written a few seconds from now. Even all zeros bring one about,
  // which records a change in a cursor's lag.
  void Note(const Activity& activity);

  // Writes what is pending. Nothing that is noted afterwards is written.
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
  EventStore store_;  // The thread's alone.
  JobQueue<Job> queue_;

  std::optional<Activity> pending_;
  ipc::Timer timer_;
  bool reporting_ = false;
  bool stopped_ = false;
  std::coroutine_handle<> stopper_;

  std::thread thread_;
};

}  // namespace exampled::daemon
