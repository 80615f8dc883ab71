// Upkeep that takes several turns on the write thread.
#pragma once

#include "daemon/runtime/runtime.h"

namespace exampled::daemon {

// Repeats work that needs a complete checkpoint, which a reader can block, until it returns true.
Task RetryWhileBusy(Runtime& runtime, absl::FunctionRef<StatusOr<bool>(storage::Store&)> attempt);

enum class Thoroughness {
  // Leaves some free pages for later appends, and does not wait for readers.
  kRoutine,
  // Leaves no trace of what was removed, in the database or in its log.
  kErasure,
};

// Clears removed records out of the store's files, in small steps between other work.
Task PurgeRemoved(Runtime& runtime, Thoroughness thoroughness);

}  // namespace exampled::daemon
