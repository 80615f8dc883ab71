// Which system calls a sandboxed worker may make.
#pragma once

#include <linux/filter.h>

#include <cstdint>
#include <vector>

#include "base/status.h"

namespace exampled::daemon {

// Stands in a filter for the worker's process id, which is not known before the fork.
inline constexpr uint32_t kOwnPid = 0x7e57'ab1e;

// A seccomp program that fails every call which is not on its list. `signals_are_scoped` says that
// Landlock keeps signals inside the sandbox; otherwise the filter has to.
StatusOr<std::vector<sock_filter>> CompileFilter(bool signals_are_scoped);

}  // namespace exampled::daemon
