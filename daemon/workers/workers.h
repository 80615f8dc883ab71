#pragma once

#include <chrono>
#include <coroutine>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daemon/append/append_hooks.h"
#include "daemon/config/config.h"
#include "daemon/runtime/runtime.h"
#include "exampled/proto/protocol.pb.h"
#include "ipc/server/alarm.h"
#include "ipc/socket.h"

namespace exampled::daemon {

// The scheduler of the configured workers. Each worker has at most one run at a time.
class Workers {
 public:
  // A caller's request for a run. It receives the outcome of the next run that starts.
  struct RunRequest {
    // This is called once `done` is set, unless the caller has cleared it.
    ipc::Callback wake;
    bool done = false;
    Status status;
    wire::AppendCounts counts;
    std::string stderr_tail;
  };

  // The runs of a worker that have ended since the daemon started.
  struct RunCounts {
    uint64_t runs = 0;
    uint64_t failures = 0;
  };

  static StatusOr<std::unique_ptr<Workers>> Start(const Config& daemon_config, Runtime& runtime,
                                                  AppendHooks& appends);

  // Requests a run of a worker, which must be in the current configuration. Callers who are waiting
  // when a run starts share that run.
  std::shared_ptr<RunRequest> Request(const std::string& name, ipc::Callback wake);
  wire::WorkerInfo Describe(const std::string& name);
  RunCounts CountsOf(const std::string& name) { return states_[name].counts; }
  bool Running(const std::string& name) { return states_[name].cancel != nullptr; }

  void NoteReload();
  // Cancels the runs in progress.
  void Stop();

 private:
  // The scheduling state of one worker. It is kept when a reload drops the worker, whose run may
  // still be ending.
  struct State {
    bool loading = false;
    bool loaded = false;
    bool running = false;
    const ipc::Wakeup* cancel = nullptr;
    std::vector<std::shared_ptr<RunRequest>> requests;
    wire::WorkerInfo last;
    RunCounts counts;
    // The number of failures since the last success.
    int failures = 0;
    // Both are Uptime() values: when the last run ended, and the earliest time at which the
    // conditions are checked again.
    std::optional<std::chrono::milliseconds> finished;
    std::chrono::milliseconds not_before{0};
    // A random number from 0 to 1 that varies the backoff. It is drawn again after each run.
    double jitter = 0;
    std::string waiting_for;
  };

  explicit Workers(const Config& daemon_config, Runtime& runtime, AppendHooks& appends)
      : daemon_config_(daemon_config), runtime_(runtime), appends_(appends) {}

  // Returns the Uptime() at which the worker is next due, or nothing if it has no schedule.
  static std::optional<std::chrono::milliseconds> Due(const WorkerConfig& config,
                                                      const State& state);
  void Schedule();
  Task Load(std::string name);
  Task Serve(std::string name, bool scheduled);
  Task CheckConditions(const WorkerConfig& config, State& state);
  // Waits until fewer workers are running than memory allows. EndTurn() must follow.
  Task AwaitTurn(State& state);
  void EndTurn();
  Task RunOnce(const WorkerConfig& config, State& state);

  const Config& daemon_config_;
  Runtime& runtime_;
  AppendHooks& appends_;
  std::unique_ptr<ipc::Alarm> alarm_;
  ByName<State> states_;
  // The number of workers that are running or waiting to, and those that are waiting.
  size_t running_ = 0;
  std::deque<std::coroutine_handle<>> waiting_to_run_;
};

}  // namespace exampled::daemon
