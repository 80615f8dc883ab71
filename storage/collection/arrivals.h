// The arrival times of records. Both kinds of time rise with position, so a binary search finds a
// time without an SQLite index.
#pragma once

#include <cstdint>

#include "storage/collection/age_clock.h"
#include "storage/collection/collection.h"

namespace exampled::storage {

// Notes the arrival time of the records that are about to be added at `collection.next`.
Status NoteArrival(Database& db, Collection& collection, Now now);

StatusOr<Now> ArrivalOf(Database& db, const Collection& collection, uint64_t position);

// Returns the first position that arrived at `time` or later, by the `kind` of time given, or
// `collection.next` if there is none.
StatusOr<uint64_t> PositionAt(Database& db, const Collection& collection, int64_t time,
                              int64_t Now::*kind = &Now::wall);

// Deletes the arrival times that only positions before `position` need.
Status DeleteArrivalsBefore(Database& db, const Collection& collection, uint64_t position);

}  // namespace exampled::storage
