#include "daemon/append/append_hooks.h"

#include "exampled/proto/protocol.pb.h"

namespace exampled::daemon {

void AppendHooks::NoteAppend(const std::string& collection, const wire::AppendCounts& counts,
                             uint64_t bytes) {
  // We do not know which records of the batch were left out, so we assume the average size.
  const uint64_t offered = counts.stored() + counts.duplicates() + counts.skipped();
  events.Note({.appends = 1,
               .records_stored = counts.stored(),
               .bytes_stored = offered == 0 ? 0 : bytes * counts.stored() / offered,
               .records_skipped = counts.skipped()});
  if (counts.stored() != 0) changes.Announce(collection);
  retention.NoteAppend(collection);
}

}  // namespace exampled::daemon
