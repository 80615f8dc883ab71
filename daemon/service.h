#pragma once

#include <cstdint>

#include "daemon/append_hooks.h"
#include "daemon/purge.h"
#include "daemon/session_context.h"
#include "daemon/turnstile.h"

namespace exampled::daemon {

class Workers;

// The parts of the daemon that request handlers use. Only the loop's thread may use it.
struct Service {
  // A reload replaces its contents, so no reference into it may be kept across a wait.
  const Config& config;
  Runtime& runtime;
  const SessionContext& sessions;
  Events& events;
  Changes& changes;
  AppendHooks& appends;
  Workers& workers;
  int64_t started_unix_ms = 0;

  // These two kinds of work take much memory, so the whole daemon does one of each at a time.
  Turnstile describing;
  Turnstile building;
};

}  // namespace exampled::daemon
