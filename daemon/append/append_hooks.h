#pragma once

#include <string>

#include "daemon/append/example_validator.h"
#include "daemon/append/retention.h"
#include "daemon/events/events.h"
#include "daemon/runtime/change_feed.h"

namespace exampled::daemon {

// What happens before and after every append, whether its records come from a client or a worker.
struct AppendHooks {
  // Call it on the loop once the records are durable. `bytes` is the size of the examples offered.
  void NoteAppend(const std::string& collection, const wire::AppendCounts& counts, uint64_t bytes);

  Events& events;
  ChangeFeed& changes;
  Retention& retention;
  // Only the write thread may use it.
  ExampleValidator validator;
};

}  // namespace exampled::daemon
