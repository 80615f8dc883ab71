// Compaction, which packs the records of nearly empty chunks into fewer, compresses those of a
// collection that has come to be compressed, and moves format 1's tokens into the token index.
// Every record keeps its position, so tokens and cursors do not notice.
//
// The table `uncompacted` has the range of each collection that is still to be looked at.
#pragma once

#include <set>

#include "storage/collection/collection.h"
#include "storage/collection/work_limit.h"

namespace exampled::storage {

// Has compaction look at these positions, and at the chunks next to them.
Status NoteUncompacted(Database& db, const Collection& collection, Range positions);

// Sets whether the collection is compressed. Compaction then compresses the records that it has,
// but never decompresses any. The caller saves the collection.
Status SetCompression(Database& db, Collection& collection, bool compress);

// Implements Store::CompactStep. It skips the collections in `damaged`. `id` is as for PurgeSome.
StatusOr<bool> CompactSome(Database& db, WorkLimit work, const std::set<int64_t>& damaged,
                           int64_t& id);

}  // namespace exampled::storage
