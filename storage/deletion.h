// Deleting a collection: at once for its users, and then a little at a time for the disk.
#pragma once

#include "storage/collection.h"
#include "storage/sql.h"

namespace exampled::storage {

// Frees the collection's name and leaves its rows to PurgeSome.
Status MarkDeleted(Database& db, const Collection& collection);

// See Store::Tidy.
StatusOr<bool> PurgeSome(Database& db, bool thorough);

}  // namespace exampled::storage
