// The arrival times of records. Both kinds of time rise with position, so a binary search finds a
// time without an SQLite index.
#pragma once

#include <cstdint>

#include "storage/collection/age_clock.h"
#include "storage/collection/collection.h"

namespace exampled::storage {

// Returns the arrival time for records that are added now.
Now NextArrival(const Collection& collection, Now now);

// Stores the arrival time of the records from `position` on, which are not in the tail. The caller
// saves the collection.
Status SaveArrival(Database& db, Collection& collection, uint64_t position, Now arrival);

StatusOr<Now> ArrivalOf(Database& db, const Collection& collection, uint64_t position);

// Returns the positions from this one on that are certain to have arrived with it.
StatusOr<Range> ArrivedTogether(Database& db, const Collection& collection, uint64_t position);

// Returns the first position that arrived at `time` or later, by the `kind` of time given, or
// `collection.next` if there is none.
StatusOr<uint64_t> PositionAt(Database& db, const Collection& collection, int64_t time,
                              int64_t Now::*kind = &Now::wall);

// Deletes the arrival times that only these removed positions need. They then seem to have arrived
// with the position before them.
Status DeleteArrivals(Database& db, const Collection& collection, Range removed);

}  // namespace exampled::storage
