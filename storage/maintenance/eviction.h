// Eviction, which keeps a collection within its quota when it is not simply the oldest records that
// go. That is so for a reservoir, and with `keep_by`.
//
// A reservoir gives each record a random number that follows from its position, and keeps those
// with the lowest. They are a uniform sample of all that ever arrived, and no state is needed. With
// `keep_by`, the records to remove are first shared out among the commonest values.
//
// Removing a record from among others rewrites its chunk. So a round of eviction takes at least a
// sixteenth of the records, and the next round comes only when that many have arrived again.
#pragma once

#include <cstdint>

#include "storage/collection/collection.h"
#include "storage/collection/collection_limits.h"
#include "storage/collection/work_limit.h"

namespace exampled::storage {

struct Indexes;

// Returns whether the collection is past this many sixteenths of a quota.
bool IsOverQuota(const Collection& collection, const CollectionLimits& limits, int sixteenths = 16);

// Does a few megabytes of a round, and begins one if it is due. It saves the collection, and
// returns whether there is more to do now.
StatusOr<bool> EvictSome(Database& db, Collection& collection, Indexes& indexes,
                         const CollectionLimits& limits, WorkLimit work);

}  // namespace exampled::storage
