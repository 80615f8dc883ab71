#include "storage/chunk/seal.h"

#include "storage/collection/arrivals.h"

namespace exampled::storage {

Status SealTail(Database& db, Collection& collection) {
  if (collection.tail.records.empty()) return SealTailWithoutRecords(db, collection);
  ChunkWriter chunks(db, collection, false);
  TokenIndex tokens(db, collection);
  RETURN_IF_ERROR(chunks.Resume(collection));
  RETURN_IF_ERROR(SealTail(db, collection, chunks, tokens));
  RETURN_IF_ERROR(chunks.Save());
  return tokens.Flush();
}

Status SealTail(Database& db, Collection& collection, ChunkWriter& chunks, TokenIndex& tokens) {
  uint64_t position = collection.sealed();
  for (const Tail::Entry& entry : collection.tail.records) {
    RETURN_IF_ERROR(chunks.Add({position++, entry.example, entry.token}));
    if (!entry.token.empty()) RETURN_IF_ERROR(tokens.Put(entry.token, {.resume_at = position}));
  }
  return SealTailWithoutRecords(db, collection);
}

Status SealTailWithoutRecords(Database& db, Collection& collection) {
  if (collection.tail.empty()) return OkStatus();
  uint64_t position = collection.sealed();
  for (const Tail::Entry& entry : collection.tail.records)
    RETURN_IF_ERROR(SaveArrival(db, collection, position++, entry.arrival));
  for (const SourceRow& source : collection.tail.sources)
    RETURN_IF_ERROR(SaveSourceRow(db, collection.name, source));
  collection.tail = {.changed = true};
  return OkStatus();
}

}  // namespace exampled::storage
