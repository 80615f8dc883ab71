#pragma once

#include <string>

#include "daemon/admission.h"
#include "daemon/change_feed.h"
#include "daemon/events.h"
#include "daemon/retention.h"

namespace exampled::daemon {

// What happens before and after every append, whether its records come from a client or a worker.
struct AppendHooks {
  // Call it on the loop once the records are durable. `bytes` is the size of the examples offered.
  void NoteAppend(const std::string& collection, const wire::AppendCounts& counts, uint64_t bytes);

  Events& events;
  Changes& changes;
  Retention& retention;
  // Only the write thread may use it.
  Admission admission;
};

}  // namespace exampled::daemon
