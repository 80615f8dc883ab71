// Sealing, which moves what a collection's tail holds into the tables and empties it. See tail.h.
// The caller saves the collection.
#pragma once

#include "storage/chunk/chunk_writer.h"
#include "storage/collection/token_index.h"

namespace exampled::storage {

Status SealTail(Database& db, Collection& collection);

// Does the same with a writer that has resumed and an index, which the caller saves and flushes.
Status SealTail(Database& db, Collection& collection, ChunkWriter& chunks, TokenIndex& tokens);

// Moves only the arrival times and the sources, for a caller that stores the records itself.
Status SealTailWithoutRecords(Database& db, Collection& collection);

}  // namespace exampled::storage
