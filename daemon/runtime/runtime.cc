#include "daemon/runtime/runtime.h"

#include "daemon/runtime/log.h"

namespace exampled::daemon {
namespace {

Detached RunInBackground(Runtime& runtime, Task task) {
  ++runtime.tasks;
  const Status status = co_await task;
  if (!status.ok() && !runtime.stopping) LogSparingly(Severity::kError, Message(status));
  --runtime.tasks;
  runtime.on_task_end();
}

}  // namespace

void Runtime::Spawn(Task task) { RunInBackground(*this, std::move(task)); }

Task Runtime::Sleep(std::chrono::milliseconds delay) {
  ipc::Timer timer(loop);
  co_await Suspend([&](std::coroutine_handle<> waiter) { timer.Start(delay, waiter); });
  co_return OkStatus();
}

Status ShuttingDown() { return Unavailable("the daemon is shutting down"); }

}  // namespace exampled::daemon
