// When records arrived. Both kinds of time rise with position, so a search needs no index.
#pragma once

#include <cstdint>

#include "storage/collection/age_clock.h"
#include "storage/collection/collection.h"

namespace exampled::storage {

// For the records about to be added at `collection.next`.
Status NoteArrival(Database& db, Collection& collection, Now now);

StatusOr<Now> ArrivalOf(Database& db, const Collection& collection, uint64_t position);

// The first position whose `kind` of time is `time` or later; `next` if there is none.
StatusOr<uint64_t> PositionAt(Database& db, const Collection& collection, int64_t time,
                              int64_t Now::*kind = &Now::wall);

// Drops what only the positions before this one needed.
Status ForgetArrivals(Database& db, const Collection& collection, uint64_t position);

}  // namespace exampled::storage
