// The removal of records from a collection, a few megabytes at a time. Each function that changes
// the collection also saves it, unless its comment says otherwise.
#pragma once

#include <cstdint>
#include <optional>

#include <absl/functional/function_ref.h>

#include "storage/collection/collection.h"
#include "storage/collection/record.h"
#include "storage/collection/work_limit.h"

namespace exampled::storage {

// Removes the records that `should_remove` picks among the first few megabytes of `positions`, and
// moves `positions.begin` past those that it examined. Returns how many it removed.
StatusOr<uint64_t> RemoveSome(Database& db, Collection& collection, Range& positions,
                              WorkLimit work, absl::FunctionRef<bool(const Record&)> should_remove);

// Removes every record at once, and leaves their rows for PurgeCleared to purge.
Status Clear(Database& db, Collection& collection);
Status PurgeCleared(Database& db, Collection& collection, WorkLimit work);

// Marks the positions in `gap` as removed. No chunk may hold a record for any of them. This does
// not save the collection.
Status AddGap(Database& db, Collection& collection, Range gap);

}  // namespace exampled::storage
