#include "ipc/server/loop.h"

#include <algorithm>
#include <utility>

#include <uv.h>

namespace exampled::ipc {

void CloseAndFree(uv_handle_t* handle) {
  handle->data = nullptr;
  uv_close(handle, [](uv_handle_t* closed) { ::operator delete(closed); });
}

StatusOr<std::unique_ptr<Loop>> Loop::Make() {
  auto loop = std::make_unique<uv_loop_t>();
  if (const int code = uv_loop_init(loop.get()); code != 0) {
    return SystemError(-code, "cannot make an event loop");
  }
  return std::unique_ptr<Loop>(new Loop(std::move(loop)));
}

Loop::Loop(std::unique_ptr<uv_loop_t> loop)
    : loop_(std::move(loop)),
      before_wait_(NewHandle<uv_prepare_t>(this)),
      wake_(NewHandle<uv_async_t>(this)) {
  uv_prepare_init(uv(), before_wait_.get());
  uv_prepare_start(before_wait_.get(),
                   [](uv_prepare_t* handle) { static_cast<Loop*>(handle->data)->RunSoon(); });
  uv_async_init(uv(), wake_.get(),
                [](uv_async_t* handle) { static_cast<Loop*>(handle->data)->RunPosted(); });
}

Loop::~Loop() {
  before_wait_.reset();
  wake_.reset();
  uv_run(uv(), UV_RUN_DEFAULT);
  uv_loop_close(uv());
}

void Loop::Run() { uv_run(uv(), UV_RUN_DEFAULT); }

void Loop::Stop() { uv_stop(uv()); }

void Loop::Post(Callback callback) {
  {
    const std::lock_guard lock(mutex_);
    posted_.push_back(std::move(callback));
  }
  uv_async_send(wake_.get());
}

void Loop::RunSoon() {
  while (!soon_.empty()) {
    for (const Callback& callback : std::exchange(soon_, {})) callback();
  }
}

void Loop::RunPosted() {
  std::vector<Callback> posted;
  {
    const std::lock_guard lock(mutex_);
    posted.swap(posted_);
  }
  for (const Callback& callback : posted) callback();
}

std::optional<uint64_t> ControlGroupMemory() {
  const uint64_t bytes = uv_get_constrained_memory();
  return bytes != 0 ? std::optional(bytes) : std::nullopt;
}

Timer::Timer(Loop& loop) : timer_(NewHandle<uv_timer_t>(this)) {
  uv_timer_init(loop.uv(), timer_.get());
}

void Timer::Start(std::chrono::milliseconds delay, Callback callback) {
  callback_ = std::move(callback);
  const auto fire = [](uv_timer_t* handle) {
    std::exchange(static_cast<Timer*>(handle->data)->callback_, nullptr)();
  };
  uv_timer_start(timer_.get(), fire, std::max<int64_t>(delay.count(), 0), 0);
}

void Timer::Stop() { uv_timer_stop(timer_.get()); }

SignalHandler::SignalHandler(Loop& loop, int signal, Callback callback)
    : signal_(NewHandle<uv_signal_t>(this)), callback_(std::move(callback)) {
  uv_signal_init(loop.uv(), signal_.get());
  const auto fire = [](uv_signal_t* handle, int /*signal*/) {
    static_cast<SignalHandler*>(handle->data)->callback_();
  };
  uv_signal_start(signal_.get(), fire, signal);
}

}  // namespace exampled::ipc
