// The upkeep of feature indexes, a few megabytes at a time.
#pragma once

#include <cstdint>

#include "storage/collection/collection.h"
#include "storage/collection/work_limit.h"
#include "storage/index/index_use.h"

namespace exampled::storage {

// Creates the index if it is new, and brings it closer to the collection's present state. Returns
// how many positions it has yet to cover, or at least 1 if it needs another step for any reason.
//
// It fails if the index turns out to be useless, and then drops it unless it is kept.
StatusOr<uint64_t> UpdateIndex(Database& db, const Collection& collection,
                               const FeatureValues& values, const IndexUse& use, WorkLimit work);

// Erases the hashes of values that have no records left, and drops the oldest part of the removal
// log, with the entries that only it still needed. Returns whether there is more to do.
StatusOr<bool> PurgeIndexes(Database& db, const Collection& collection, WorkLimit work);

}  // namespace exampled::storage
