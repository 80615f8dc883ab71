// Purging, which overwrites the rows of what has been removed. Users see a removal at once, and its
// rows then leave the disk a little at a time.
#pragma once

#include "storage/collection/collection.h"
#include "storage/collection/work_limit.h"
#include "storage/maintenance/purge_pass.h"
#include "storage/sqlite/sql.h"

namespace exampled::storage {

// Frees the collection's name and leaves its rows to PurgeSome.
Status MarkDeleted(Database& db, Collection& collection);

// Implements Store::PurgeStep. It sets `id` to the collection that it works on, so that the caller
// knows which one an error is from.
StatusOr<bool> PurgeSome(Database& db, WorkLimit work, PurgePass& pass, int64_t& id);

// Implements Store::ShrinkStep. It leaves up to `keep` pages free, or an eighth of the file if that
// is less. Call RestoreIncrementalVacuum after its transaction.
StatusOr<uint64_t> ShrinkSome(Database& db, uint64_t keep, WorkLimit work);

}  // namespace exampled::storage
