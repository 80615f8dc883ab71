// Store maintenance that runs as a series of jobs on the write thread.
#pragma once

#include "daemon/runtime/runtime.h"

namespace exampled::daemon {

// Repeats `attempt` on the write thread until it returns true, and gives up after about 50 seconds.
// It is for work that needs a complete checkpoint, which a reader can block.
Task RetryWhileBusy(Runtime& runtime, absl::FunctionRef<StatusOr<bool>(storage::Store&)> attempt);

// How completely PurgeRemoved cleans up.
enum class PurgeMode {
  // Leaves some free pages for later appends, and does not wait for readers.
  kRoutine,
  // Leaves no trace of what was removed, in the database or in its write-ahead log.
  kErasure,
};

// Purges removed records from the store's files, in small steps between other work. It calls
// `on_step`, if there is one, after each of them.
Task PurgeRemoved(Runtime& runtime, PurgeMode mode, storage::PurgePass pass = {},
                  ipc::Callback on_step = nullptr);

}  // namespace exampled::daemon
