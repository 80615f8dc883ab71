#pragma once

#include <chrono>
#include <memory>

#include "daemon/runtime/runtime.h"
#include "ipc/server/alarm.h"

namespace exampled::daemon {

// The background job that writes changed priorities. A trainer may change them a thousand times a
// second, so it limits the bytes that it writes over time, and lets changes pile up meanwhile.
class PrioritySaver {
 public:
  static StatusOr<std::unique_ptr<PrioritySaver>> Make(Runtime& runtime);

  // Saves the changes now if the limit allows that, and otherwise has them saved once it does.
  Task NoteChange();
  // Saves all changes, whatever the limit.
  Task Save();

 private:
  explicit PrioritySaver(Runtime& runtime) : runtime_(runtime) {}

  Runtime& runtime_;
  std::unique_ptr<ipc::Alarm> alarm_;
  // The uptime by which the writes so far are within the limit.
  std::chrono::milliseconds paid_until_{0};
  bool changed_ = false;
  bool saving_ = false;
};

}  // namespace exampled::daemon
