// libuv's event loop, timers and signals. All of it belongs to one thread, except Loop::Post.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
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

// Must outlive everything that was made with it.
class Loop {
 public:
  static StatusOr<std::unique_ptr<Loop>> Make();
  ~Loop();

  // Until Stop().
  void Run();
  void Stop();

  // Runs `callback` before the loop next waits, but not within the caller.
  void Soon(Callback callback) { soon_.push_back(std::move(callback)); }
  // The same from any thread.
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

class Timer {
 public:
  explicit Timer(Loop& loop);
  Timer(const Timer&) = delete;

  // Fires once, and replaces any earlier start. The callback may destroy the timer.
  void Start(std::chrono::milliseconds delay, Callback callback);
  void Stop();

 private:
  Handle<uv_timer_s> timer_;
  Callback callback_;
};

class SignalHandler {
 public:
  SignalHandler(Loop& loop, int signal, Callback callback);
  SignalHandler(const SignalHandler&) = delete;

 private:
  Handle<uv_signal_s> signal_;
  Callback callback_;
};

}  // namespace exampled::ipc
