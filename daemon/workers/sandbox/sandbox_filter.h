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

// Returns a seccomp program that fails every call which is not on its allowlist.
// `signals_are_scoped` says that Landlock keeps signals inside the sandbox; otherwise the filter
// has to.
StatusOr<std::vector<sock_filter>> CompileFilter(bool signals_are_scoped);

}  // namespace exampled::daemon
