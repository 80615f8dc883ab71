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
  // A reload replaces its contents, so no reference into it may be kept across a co_await.
  const Config& config;
  Runtime& runtime;
  const SessionContext& sessions;
  Events& events;
  ChangeFeed& changes;
  AppendHooks& appends;
  Workers& workers;
  int64_t started_unix_ms = 0;

  // Gathering statistics and building large tensor batches take much memory. These gates admit one
  // of each at a time, the second only under memory pressure.
  FifoGate statistics_gate;
  FifoGate tensor_gate;
};

}  // namespace exampled::daemon
