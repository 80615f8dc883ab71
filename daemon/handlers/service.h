#pragma once

#include <cstdint>

#include "daemon/append/append_hooks.h"
#include "daemon/runtime/fifo_gate.h"
#include "daemon/runtime/purge.h"
#include "daemon/session/session_context.h"

namespace exampled::daemon {

class Workers;

// The parts of the daemon that request handlers use. Only the loop's thread may use it.
struct Service {
  // A reload replaces its contents, so no reference into it may be kept across a wait.
  const Config& config;
  Runtime& runtime;
  const SessionContext& sessions;
  Events& events;
  ChangeFeed& changes;
  AppendHooks& appends;
  Workers& workers;
  int64_t started_unix_ms = 0;

  // These two kinds of work take much memory, so the whole daemon does one of each at a time.
  FifoGate statistics_gate;
  FifoGate tensor_gate;
};

}  // namespace exampled::daemon
