#pragma once

#include <chrono>
#include <memory>
#include <optional>

#include "base/clock.h"
#include "base/descriptor.h"
#include "ipc/server/loop.h"

struct uv_poll_s;

namespace exampled::ipc {

// A timer for long waits. Unlike libuv's timers, it counts the time that the system is suspended.
class Alarm {
 public:
  static StatusOr<std::unique_ptr<Alarm>> Make(Loop& loop, Callback callback);

  // Makes the alarm fire within `delay`. If it is already set for an earlier time, nothing changes.
  void FireWithin(std::chrono::milliseconds delay);

 private:
  Alarm(Loop& loop, Descriptor timer, Callback callback);
  void OnReadable();

  Descriptor timer_;
  Handle<uv_poll_s> poll_;
  Callback callback_;
  std::optional<std::chrono::milliseconds> due_;
};

}  // namespace exampled::ipc
