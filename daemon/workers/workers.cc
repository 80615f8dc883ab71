#include "daemon/workers/workers.h"

#include <algorithm>
#include <cmath>

#include "base/bytes.h"
#include "base/text.h"
#include "daemon/runtime/log.h"
#include "daemon/workers/worker_run.h"

namespace exampled::daemon {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

// The wait starts at `every` and doubles with each failure, up to this or `every`, whichever is
// longer.
constexpr milliseconds kLongestBackoff = 6h;
constexpr milliseconds kLongestConditionWait = 1min;

// Adds the worker's name to an error. UNAVAILABLE and CANCELLED become ABORTED, so that a caller
// does not mistake the worker's failure for the daemon's.
Status AnnotateWithWorker(const std::string& worker, const Status& status) {
  if (status.ok()) return status;
  const bool transient = absl::IsUnavailable(status) || absl::IsCancelled(status);
  return ErrorKind{transient ? StatusCode::kAborted : status.code()}("worker {}: {}", Quote(worker),
                                                                     Message(status));
}

}  // namespace

StatusOr<std::unique_ptr<Workers>> Workers::Start(const Config& daemon_config, Runtime& runtime,
                                                  AppendHooks& appends) {
  std::unique_ptr<Workers> workers(new Workers(daemon_config, runtime, appends));
  ASSIGN_OR_RETURN(workers->alarm_,
                   ipc::Alarm::Make(runtime.loop, [self = workers.get()] { self->Schedule(); }));
  workers->NoteReload();
  return workers;
}

void Workers::NoteReload() {
  for (auto& [name, state] : states_) {
    state.not_before = {};
    state.waiting_for.clear();
    if (state.cancel != nullptr && !daemon_config_.workers.contains(name)) state.cancel->Signal();
  }
  for (const auto& [name, config] : daemon_config_.workers) {
    if (!std::exchange(states_[name].loading, true)) runtime_.Spawn(Load(name));
  }
  Schedule();
}

void Workers::Stop() {
  for (const auto& [name, state] : states_) {
    if (state.cancel != nullptr) state.cancel->Signal();
  }
}

Task Workers::Load(std::string name) {
  std::string report;
  const Status status = co_await runtime_.writer.Write(0, [&](storage::Writer& writer) -> Status {
    ASSIGN_OR_RETURN(report, writer.workers().LastRun(name));
    return OkStatus();
  });
  State& state = states_[name];
  state.loaded = true;
  // The time of the last run is restored, so that a device which reboots often does not run a daily
  // worker at each boot.
  if (!report.empty() && !state.finished && state.last.ParseFromString(report)) {
    state.finished =
        Uptime() - std::max(0ms, milliseconds(WallClockMs() - state.last.finished_unix_ms()));
  }
  Schedule();
  co_return status;
}

std::optional<milliseconds> Workers::Due(const WorkerConfig& config, const State& state) {
  if (!config.every) return std::nullopt;
  if (!state.finished) return state.not_before;
  auto wait = static_cast<double>(config.every->count());
  if (state.failures != 0) {
    const auto longest = static_cast<double>(std::max(*config.every, kLongestBackoff).count());
    wait = std::min(std::ldexp(wait, std::min(state.failures, 40)), longest) *
           (0.75 + state.jitter / 2);
  }
  return std::max(state.not_before, *state.finished + milliseconds(std::llround(wait)));
}

void Workers::Schedule() {
  if (runtime_.stopping) return;
  for (const auto& [name, config] : daemon_config_.workers) {
    const State& state = states_[name];
    const std::optional<milliseconds> due = Due(config, state);
    if (!due || state.running || !state.loaded) continue;
    const milliseconds wait = *due - Uptime();
    wait > 0ms ? alarm_->FireWithin(wait) : runtime_.Spawn(Serve(name, true));
  }
}

std::shared_ptr<Workers::RunRequest> Workers::Request(const std::string& name, ipc::Callback wake) {
  State& state = states_[name];
  // Tickets whose callers have gone need no run.
  std::erase_if(state.requests, [](const auto& request) { return request.use_count() == 1; });
  std::shared_ptr<RunRequest> request =
      state.requests.emplace_back(std::make_shared<RunRequest>(RunRequest{std::move(wake)}));
  if (!state.running) runtime_.Spawn(Serve(name, false));
  return request;
}

Task Workers::Serve(std::string name, bool scheduled) {
  State& state = states_[name];
  state.running = true;
  const auto may_run = [&] { return !runtime_.stopping && daemon_config_.workers.contains(name); };
  for (; (scheduled || !state.requests.empty()) && may_run(); EndTurn()) {
    // The configuration and the conditions may change during this wait, so they come after it.
    (co_await AwaitTurn(state)).IgnoreError();
    if (!may_run()) continue;
    const WorkerConfig config = daemon_config_.workers.at(name);
    if (std::exchange(scheduled, false)) {
      (co_await CheckConditions(config, state)).IgnoreError();
      if (!state.waiting_for.empty() || runtime_.stopping) continue;
    }
    (co_await RunOnce(config, state)).IgnoreError();
  }
  for (const auto& request : std::exchange(state.requests, {})) {
    request->status = NotFound("worker {} is no longer configured", Quote(name));
    request->done = true;
    if (request->wake) request->wake();
  }
  state.running = false;
  Schedule();
  co_return OkStatus();
}

Task Workers::CheckConditions(const WorkerConfig& config, State& state) {
  const std::string sysfs = daemon_config_.sysfs;
  std::string unmet;
  // This runs off the loop, because some sensors are slow to answer.
  CO_RETURN_IF_ERROR(co_await runtime_.readers.Read([&](storage::Reader& /*reader*/) {
    unmet = UnmetConditions(config.conditions, sysfs, runtime_.monitor.Usage().free_bytes);
    return OkStatus();
  }));
  state.waiting_for = unmet;
  state.not_before = Uptime() + std::min(config.every.value_or(0ms), kLongestConditionWait);
  co_return OkStatus();
}

Task Workers::AwaitTurn(State& state) {
  if (++running_ <= runtime_.limits.running_workers) co_return OkStatus();
  state.waiting_for = "another worker to finish";
  co_await Suspend([this](std::coroutine_handle<> waiter) { waiting_to_run_.push_back(waiter); });
  state.waiting_for.clear();
  co_return OkStatus();
}

void Workers::EndTurn() {
  --running_;
  if (waiting_to_run_.empty()) return;
  runtime_.loop.Soon(waiting_to_run_.front());
  waiting_to_run_.pop_front();
}

Task Workers::RunOnce(const WorkerConfig& config, State& state) {
  const std::vector<std::shared_ptr<RunRequest>> requests = std::exchange(state.requests, {});
  const std::string& name = config.key.name;
  const StatusOr<ipc::Wakeup> cancel = ipc::Wakeup::Make();
  RunRequest outcome{.done = true, .status = cancel.status()};
  if (cancel.ok()) {
    WorkerRun run(daemon_config_, runtime_, appends_, config, *cancel);
    state.cancel = &*cancel;
    outcome.status = co_await run.Run();
    state.cancel = nullptr;
    outcome.counts = run.counts();
    outcome.stderr_tail = run.stderr_tail();
  }
  // A run that was interrupted by the daemon's shutdown does not count as the worker's failure.
  if (runtime_.stopping && !outcome.status.ok()) co_return OkStatus();

  state.finished = Uptime();
  state.failures = outcome.status.ok() ? 0 : state.failures + 1;
  ++state.counts.runs;
  state.counts.failures += outcome.status.ok() ? 0 : 1;
  state.jitter = std::ldexp(static_cast<double>(RandomId()), -64);
  state.waiting_for.clear();
  state.last.set_finished_unix_ms(WallClockMs());
  *state.last.mutable_counts() = outcome.counts;
  state.last.set_error(Printable(Message(outcome.status)));
  outcome.status = AnnotateWithWorker(name, outcome.status);
  if (!outcome.status.ok()) LogSparingly(Severity::kWarning, Message(outcome.status));
  const std::string report = state.last.SerializeAsString();
  const Status saved = co_await runtime_.writer.Write(
      0, [&](storage::Writer& writer) { return writer.workers().SetLastRun(name, report); });
  for (const auto& request : requests) {
    outcome.wake = request->wake;
    *request = outcome;
    if (request->wake) request->wake();
  }
  co_return saved;
}

wire::WorkerInfo Workers::Describe(const std::string& name) {
  const WorkerConfig& config = daemon_config_.workers.at(name);
  const State& state = states_[name];
  wire::WorkerInfo info = state.last;
  info.set_name(name);
  info.set_collection(config.key.collection);
  info.set_running(state.cancel != nullptr);
  info.set_waiting_for(state.waiting_for);
  if (const std::optional<milliseconds> due = Due(config, state)) {
    info.set_next_unix_ms(WallClockMs() + std::max(0ms, *due - Uptime()).count());
  }
  return info;
}

}  // namespace exampled::daemon
