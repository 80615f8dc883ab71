#pragma once

#include <chrono>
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

// Decides when the configured workers run: one run of each at a time.
class Workers {
 public:
  // The outcome of the next run to start.
  struct Ticket {
    // Called once it is done, unless cleared.
    ipc::Callback wake;
    bool done = false;
    Status status;
    wire::AppendCounts counts;
    std::string stderr_tail;
  };

  static StatusOr<std::unique_ptr<Workers>> Start(const Config& daemon_config, Runtime& runtime,
                                                  AppendHooks& appends);

  // For a worker of the current configuration. Callers who wait at the same time share one run.
  std::shared_ptr<Ticket> Request(const std::string& name, ipc::Callback wake);
  wire::WorkerInfo Describe(const std::string& name);
  bool Running(const std::string& name) { return states_[name].cancel != nullptr; }

  void NoteReload();
  // Ends the runs under way.
  void Stop();

 private:
  // Kept when a reload drops its worker, whose run may still be ending.
  struct State {
    bool loading = false;
    bool loaded = false;
    bool running = false;
    const ipc::Wakeup* cancel = nullptr;
    std::vector<std::shared_ptr<Ticket>> tickets;
    wire::WorkerInfo last;
    int failures = 0;
    // In uptime: the end of its last run, and the time before which conditions are not asked again.
    std::optional<std::chrono::milliseconds> finished;
    std::chrono::milliseconds not_before{0};
    // From 0 to 1, drawn at each failure.
    double jitter = 0;
    std::string waiting_for;
  };

  explicit Workers(const Config& daemon_config, Runtime& runtime, AppendHooks& appends)
      : daemon_config_(daemon_config), runtime_(runtime), appends_(appends) {}

  // In uptime; absent if it has no schedule.
  static std::optional<std::chrono::milliseconds> Due(const WorkerConfig& config,
                                                      const State& state);
  void Schedule();
  Task Load(std::string name);
  Task Serve(std::string name, bool scheduled);
  Task CheckConditions(const WorkerConfig& config, State& state);
  Task RunOnce(const WorkerConfig& config, State& state);

  const Config& daemon_config_;
  Runtime& runtime_;
  AppendHooks& appends_;
  std::unique_ptr<ipc::Alarm> alarm_;
  ByName<State> states_;
};

}  // namespace exampled::daemon
