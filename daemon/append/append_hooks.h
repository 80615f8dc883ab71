#pragma once

#include <string>

#include "daemon/append/example_validator.h"
#include "daemon/append/retention.h"
#include "daemon/events/events.h"
#include "daemon/runtime/change_feed.h"

namespace exampled::daemon {

// The steps that run before and after every append, whether its records come from a client or a
// worker.
struct AppendHooks {
  // Reports an append to the activity counters, the waiting reads and retention. Call it on the
  // event loop once the records are durable. `bytes` is the size of the examples offered.
  void NoteAppend(const std::string& collection, const wire::AppendCounts& counts, uint64_t bytes);

  Events& events;
  ChangeFeed& changes;
  Retention& retention;
  // Only the write thread may use it.
  ExampleValidator validator;
};

}  // namespace exampled::daemon
