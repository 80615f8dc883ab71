// The seccomp filter, which decides what system calls a sandboxed worker may make.
#pragma once

#include <linux/filter.h>

#include <cstdint>
#include <vector>

#include "base/status.h"

namespace exampled::daemon {

// A placeholder in the filter for the worker's process id, which is not known before the fork.
// Sandbox::Enter replaces it.
inline constexpr uint32_t kOwnPid = 0x7e57'ab1e;

// What the sandbox's other mechanisms take care of. The filter, which is blunter, does the rest.
struct GuardedElsewhere {
  // Signals stay inside the sandbox.
  bool signals = false;
  // Opening a file for writing fails, except for /dev/null.
  bool writing = false;
};

// Returns a seccomp program that fails every call which is not on its allowlist.
StatusOr<std::vector<sock_filter>> CompileFilter(GuardedElsewhere guarded);

}  // namespace exampled::daemon
