// Taking records out of a collection, a few megabytes at a time. Each function that changes the
// collection also saves it.
#pragma once

#include <cstdint>
#include <optional>

#include <absl/functional/function_ref.h>

#include "storage/collection/collection.h"
#include "storage/collection/record.h"
#include "storage/collection/step_size.h"

namespace exampled::storage {

// Removes the records that `should_remove` picks from the start of `positions`, and moves that
// start on. Returns how many.
StatusOr<uint64_t> RemoveSome(Database& db, Collection& collection, Range& positions, StepSize step,
                              absl::FunctionRef<bool(const Record&)> should_remove);

// Removes every record at one stroke, and leaves their rows to PurgeCleared.
Status Clear(Database& db, Collection& collection);
Status PurgeCleared(Database& db, Collection& collection, StepSize step);

// Marks positions as having no record, where no chunk holds one. Does not save the collection.
Status AddGap(Database& db, Collection& collection, Range gap);

}  // namespace exampled::storage
