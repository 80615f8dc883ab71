// Wrappers for libuv's event loop, timers and signals. Only the loop's thread may use them, except
// for Loop::Post.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "base/status.h"
#include "ipc/server/handle.h"

struct uv_async_s;
struct uv_loop_s;
struct uv_prepare_s;
struct uv_signal_s;
struct uv_timer_s;

namespace exampled::ipc {

using Callback = std::function<void()>;

// An event loop. It must outlive every object that was created with it.
class Loop {
 public:
  static StatusOr<std::unique_ptr<Loop>> Make();
  ~Loop();

  // Runs the loop until Stop() is called.
  void Run();
  void Stop();

  // Runs `callback` before the loop next waits, but never from within this call.
  void Soon(Callback callback) { soon_.push_back(std::move(callback)); }
  // Queues `callback` to run on the loop. Any thread may call this.
  void Post(Callback callback);

  uv_loop_s* uv() const { return loop_.get(); }

 private:
  explicit Loop(std::unique_ptr<uv_loop_s> loop);
  void RunSoon();
  void RunPosted();

  std::unique_ptr<uv_loop_s> loop_;
  Handle<uv_prepare_s> before_wait_;
  Handle<uv_async_s> wake_;
  std::vector<Callback> soon_;
  std::mutex mutex_;
  std::vector<Callback> posted_;
};

// Returns the limit that this process's control group puts on its memory, if there is one.
std::optional<uint64_t> ControlGroupMemory();

// A one-shot timer. Destroying it cancels it.
class Timer {
 public:
  explicit Timer(Loop& loop);
  Timer(const Timer&) = delete;

  // Calls `callback` once after `delay`, replacing any earlier start. The callback may destroy the
  // timer.
  void Start(std::chrono::milliseconds delay, Callback callback);
  void Stop();

 private:
  Handle<uv_timer_s> timer_;
  Callback callback_;
};

// A handler that runs a callback on the loop whenever a signal arrives, until it is destroyed.
class SignalHandler {
 public:
  SignalHandler(Loop& loop, int signal, Callback callback);
  SignalHandler(const SignalHandler&) = delete;

 private:
  Handle<uv_signal_s> signal_;
  Callback callback_;
};

}  // namespace exampled::ipc
