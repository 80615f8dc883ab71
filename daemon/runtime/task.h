// Coroutine types, which let a handler that waits for the disk or its client be written as
// sequential code. All coroutines run on the loop's thread.
#pragma once

#include <coroutine>
#include <exception>
#include <utility>

#include "base/status.h"

namespace exampled::daemon {

// A coroutine that starts when it is awaited, and returns a Status.
class [[nodiscard]] Task {
 public:
  struct promise_type {
    struct ResumeCaller : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept {
        promise_type& promise = self.promise();
        return promise.caller ? promise.caller : std::noop_coroutine();
      }
    };

    Task get_return_object() { return Task(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() { return {}; }
    ResumeCaller final_suspend() noexcept { return {}; }
    void return_value(Status status) { result = std::move(status); }
    void unhandled_exception() { std::terminate(); }

    Status result;
    std::coroutine_handle<> caller;
  };

  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  ~Task() {
    if (handle_) handle_.destroy();
  }

  // A task that never suspends finishes within this call, so a loop over such tasks does not grow
  // the stack.
  bool await_ready() {
    handle_.resume();
    return handle_.done();
  }
  void await_suspend(std::coroutine_handle<> caller) { handle_.promise().caller = caller; }
  Status await_resume() { return std::move(handle_.promise().result); }

 private:
  using Handle = std::coroutine_handle<promise_type>;
  explicit Task(Handle handle) : handle_(handle) {}

  Handle handle_;
};

// A fire-and-forget coroutine. It starts at once, cannot be awaited, and frees itself when it ends.
struct Detached {
  struct promise_type {
    Detached get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };
};

// An awaitable that suspends its coroutine. `co_await Suspend(park)` calls `park(handle)`, which
// must arrange for the handle to be resumed later.
template <typename Park>
struct Suspend : std::suspend_always {
  explicit Suspend(Park park) : park(std::move(park)) {}
  void await_suspend(std::coroutine_handle<> handle) { park(handle); }

  Park park;
};

}  // namespace exampled::daemon

#define CO_RETURN_IF_ERROR(...)             \
  do {                                      \
    ::absl::Status failure = (__VA_ARGS__); \
    if (!failure.ok()) co_return failure;   \
  } while (false)
