// Deleting a collection: at once for its users, and then a little at a time for the disk.
#pragma once

#include <set>

#include "storage/collection/collection.h"
#include "storage/collection/step_size.h"
#include "storage/sqlite/sql.h"

namespace exampled::storage {

// Frees the collection's name and leaves its rows to PurgeSome.
Status MarkDeleted(Database& db, const Collection& collection);

// See Store::PurgeStep. Passes over the collections in `damaged`, and sets `id` to the one it works
// on.
StatusOr<bool> PurgeSome(Database& db, StepSize step, const std::set<int64_t>& damaged,
                         int64_t& id);

// See Store::ShrinkStep.
StatusOr<uint64_t> ShrinkSome(Database& db, bool thorough, StepSize step);

}  // namespace exampled::storage
