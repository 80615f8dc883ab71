#pragma once

#include <cstdint>

#include "daemon/append/append_hooks.h"
#include "daemon/runtime/fifo_gate.h"
#include "daemon/runtime/priority_saver.h"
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
  Upkeep& upkeep;
  PrioritySaver& priorities;
  int64_t started_unix_ms = 0;

  // Gathering statistics holds much memory for long, so this gate admits one call at a time.
  FifoGate statistics_gate;
};

}  // namespace exampled::daemon
