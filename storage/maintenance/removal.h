// The removal of records from a collection, a few megabytes at a time. Each function that changes
// the collection also saves it, unless its comment says otherwise.
#pragma once

#include <cstdint>
#include <span>

#include <absl/functional/function_ref.h>

#include "storage/collection/collection.h"
#include "storage/collection/record.h"
#include "storage/collection/work_limit.h"

namespace exampled::storage {

// Removes the records that `should_remove` picks among the first few megabytes of `positions`, and
// moves `positions.begin` past those that it examined. Returns how many it removed.
StatusOr<uint64_t> RemoveSome(Database& db, Collection& collection, Range& positions,
                              WorkLimit work, absl::FunctionRef<bool(const Record&)> should_remove);

// What becomes of the producer's token of a record that is removed.
enum class TokenFate { kRetired, kTakenOver };
// Works like RemoveSome, but looks only at the listed positions, which must be sorted. It takes
// those that it has dealt with off the front of the list.
StatusOr<uint64_t> RemoveListed(Database& db, Collection& collection,
                                std::span<const uint64_t>& listed, WorkLimit work,
                                absl::FunctionRef<bool(const Record&)> should_remove,
                                TokenFate fate = TokenFate::kRetired);

// Removes records from the front for as long as `should_remove` picks them, up to a few megabytes.
// It changes no chunk, and leaves their rows for PurgeFront. Returns how many it removed.
StatusOr<uint64_t> RemoveOldest(Database& db, Collection& collection, WorkLimit work,
                                absl::FunctionRef<bool(const Record&)> should_remove);

// Removes every record at once, and leaves their rows for PurgeFront.
Status Clear(Database& db, Collection& collection);

// How much of what lies before a collection's first position is purged.
enum class Purging {
  // A chunk or a tail that still has a live record is left, so nothing has to be written again.
  kWholeChunks,
  kEverything,
};
// Purges a few megabytes of those rows, and returns whether there were any.
StatusOr<bool> PurgeFront(Database& db, Collection& collection, Purging purging, WorkLimit work);

// Marks the positions in `gap` as removed. No chunk may hold a record for any of them. This does
// not save the collection.
Status AddGap(Database& db, Collection& collection, Range gap);

}  // namespace exampled::storage
