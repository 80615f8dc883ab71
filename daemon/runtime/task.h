// Coroutines, so that a request which waits for the disk or its client still reads from top to
// bottom. They all run on the loop's thread.
#pragma once

#include <coroutine>
#include <exception>
#include <utility>

#include "base/status.h"

namespace exampled::daemon {

// Starts when it is awaited, and gives a Status.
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

  // A task that never has to wait returns here, so a loop over such tasks does not grow the stack.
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

// Starts at once, is awaited by nobody, and frees itself at its end.
struct Detached {
  struct promise_type {
    Detached get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };
};

// `co_await Suspend(park)` calls `park(handle)`, which sees to it that the handle is resumed later.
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

#define CO_ASSIGN_OR_RETURN(target, expression) \
  EXAMPLED_ASSIGN(co_return, EXAMPLED_JOIN(result_, __LINE__), target, expression)
