#include "storage/maintenance/removal.h"

#include <algorithm>
#include <vector>

#include <exampled/limits.h>

#include "storage/chunk/chunk.h"
#include "storage/collection/arrivals.h"
#include "storage/collection/token_quota.h"
#include "storage/sqlite/format.h"

namespace exampled::storage {
namespace {

// One call ends after this many chunks, or after the chunk that takes it past this many records.
constexpr int kChunksAtOnce = 32;
constexpr int kRecordsAtOnce = 2048;

// Takes the records that `should_remove` picks out of their chunks, and retires their tokens.
Status RemoveFromChunks(Database& db, Collection& collection, Range& positions, WorkLimit work,
                        absl::FunctionRef<bool(const Record&)> should_remove) {
  int visited = 0;
  for (int chunks = 0; chunks < work.Of(kChunksAtOnce) && visited < work.Of(kRecordsAtOnce) &&
                       positions.size() != 0;
       ++chunks) {
    ASSIGN_OR_RETURN(std::optional<Chunk> chunk, Chunk::From(db, collection, positions.begin));
    if (!chunk || chunk->positions().begin >= positions.end) {
      positions.begin = positions.end;
      break;
    }
    Status retired;
    RETURN_IF_ERROR(chunk->Erase(db, [&](const Record& record) {
      ++visited;
      if (!positions.Contains(record.position) || !should_remove(record)) return false;
      if (!record.producer_token.empty())
        retired.Update(RetireToken(db, collection, record.position + 1, record.producer_token));
      return true;
    }));
    RETURN_IF_ERROR(retired);
    positions.begin = std::min(chunk->positions().end, positions.end);
  }
  return OkStatus();
}

// Deletes the arrival times and gaps of the positions before `purged`, and the oldest retired
// tokens. It then saves the collection.
Status DropIndexRows(Database& db, Collection& collection, WorkLimit work) {
  RETURN_IF_ERROR(DeleteArrivalsBefore(db, collection, collection.purged));
  RETURN_IF_ERROR(db.Run("DELETE FROM gaps WHERE id >= ? AND id < ?", Key(collection.id, 0),
                         Key(collection.id, collection.purged)));
  RETURN_IF_ERROR(TrimTokens(db, collection, work).status());
  return SaveCollection(db, collection);
}

}  // namespace

Status AddGap(Database& db, Collection& collection, Range gap) {
  const int64_t id = collection.id;
  // The gap is merged with its neighbours, so that one lookup skips any run of removed positions.
  ASSIGN_OR_RETURN(gap.end, Gaps(db, collection).SkipRemovedInTable(gap.end));
  if (gap.begin > collection.first) {
    ASSIGN_OR_RETURN(gap.begin, db.Number(static_cast<int64_t>(gap.begin),
                                          "SELECT first_position FROM gaps WHERE id = ?",
                                          Key(id, gap.begin - 1)));
  }
  RETURN_IF_ERROR(
      db.Run("DELETE FROM gaps WHERE id >= ? AND id < ?", Key(id, gap.begin), Key(id, gap.end)));
  if (gap.begin > collection.first)
    return db.Run("INSERT INTO gaps VALUES (?, ?)", Key(id, gap.end - 1), gap.begin);
  if (collection.purged == collection.first) collection.purged = gap.end;
  collection.first = gap.end;
  return OkStatus();
}

StatusOr<uint64_t> RemoveSome(Database& db, Collection& collection, Range& positions,
                              WorkLimit work,
                              absl::FunctionRef<bool(const Record&)> should_remove) {
  positions.begin = std::min(std::max(positions.begin, collection.first), positions.end);
  const uint64_t before = collection.records;
  std::vector<Range> runs;
  const Status status =
      RemoveFromChunks(db, collection, positions, work, [&](const Record& record) {
        if (!should_remove(record)) return false;
        if (runs.empty() || runs.back().end != record.position)
          runs.push_back({record.position, record.position});
        ++runs.back().end;
        --collection.records;
        SaturatingSubtract(collection.bytes, record.example.size());
        SaturatingSubtract(collection.live_token_bytes,
                           LiveTokenBytes(record.producer_token.size()));
        if (collection.records == 0) collection.live_token_bytes = 0;
        return true;
      });
  // A damaged chunk stops the work, but what came before it is gone and must be accounted for.
  for (const Range run : runs) RETURN_IF_ERROR(AddGap(db, collection, run));
  if (!runs.empty()) RETURN_IF_ERROR(DropIndexRows(db, collection, work));
  RETURN_IF_ERROR(status);
  return before - collection.records;
}

Status Clear(Database& db, Collection& collection) {
  collection.first = collection.next;
  collection.records = collection.bytes = collection.live_token_bytes = 0;
  return SaveCollection(db, collection);
}

Status PurgeCleared(Database& db, Collection& collection, WorkLimit work) {
  Range positions{collection.purged, collection.first};
  const Status status = RemoveFromChunks(db, collection, positions, work,
                                         [](const Record& /*record*/) { return true; });
  if (absl::IsDataLoss(status)) {
    // Nothing in a chunk whose directory is damaged can be read, so all of it may go.
    RETURN_IF_ERROR(Chunk::Drop(db, collection, positions.begin));
  } else {
    RETURN_IF_ERROR(status);
  }
  collection.purged = positions.begin;
  return DropIndexRows(db, collection, work);
}

}  // namespace exampled::storage
