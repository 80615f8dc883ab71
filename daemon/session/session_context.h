#pragma once

#include <cstdint>
#include <functional>

#include "daemon/config/config.h"
#include "daemon/runtime/runtime.h"

namespace exampled::daemon {

class Call;

// The state that all sessions share. Only the loop's thread may use it.
struct SessionContext {
  // A reload replaces its contents, so no reference into it may be kept across a co_await.
  const Config& config;
  Runtime& runtime;
  // Runs the handler of a call's request.
  std::function<Task(Call&)> handle;

  // The number of open connections, and the number that there have ever been.
  size_t connections = 0;
  uint64_t connections_accepted = 0;
  // The size of all appends that have not been answered yet.
  size_t append_bytes = 0;
};

}  // namespace exampled::daemon
