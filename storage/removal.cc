#include "storage/removal.h"

#include <algorithm>
#include <vector>

#include <exampled/limits.h>

#include "storage/arrivals.h"
#include "storage/chunk.h"
#include "storage/format.h"

namespace exampled::storage {
namespace {

// One step ends after this many chunks, or after the chunk that takes it past this many records.
constexpr int kChunksAtOnce = 32;
constexpr size_t kRecordsAtOnce = 2048;

constexpr int64_t kAskAgainMs = 3'600'000;

// Takes the records that `doomed` picks out of their chunks, and moves their tokens to the retired.
Status Cut(Database& db, Collection& collection, Range& positions,
           absl::FunctionRef<bool(const Record&)> doomed) {
  size_t visited = 0;
  for (int chunks = 0; chunks < kChunksAtOnce && visited < kRecordsAtOnce && positions.size() != 0;
       ++chunks) {
    ASSIGN_OR_RETURN(std::optional<Chunk> chunk, Chunk::From(db, collection, positions.begin));
    if (!chunk || chunk->positions().begin >= positions.end) {
      positions.begin = positions.end;
      break;
    }
    Status retired;
    RETURN_IF_ERROR(chunk->Erase(db, [&](const Record& record) {
      ++visited;
      if (!positions.Contains(record.position) || !doomed(record)) return false;
      if (record.producer_token.empty()) return true;
      retired.Update(db.Run("INSERT OR IGNORE INTO retired_tokens VALUES (?, ?, ?)", collection.id,
                            record.position + 1, record.producer_token));
      collection.retired += db.changes();
      return true;
    }));
    RETURN_IF_ERROR(retired);
    positions.begin = std::min(chunk->positions().end, positions.end);
  }
  return OkStatus();
}

// Drops the index rows of the positions before `purged`, and the oldest retired tokens.
Status Release(Database& db, Collection& collection) {
  const int64_t id = collection.id;
  RETURN_IF_ERROR(ForgetArrivals(db, collection, collection.purged));
  RETURN_IF_ERROR(
      db.Run("DELETE FROM gaps WHERE id >= ? AND id < ?", Key(id, 0), Key(id, collection.purged)));
  RETURN_IF_ERROR(
      db.Run("INSERT OR IGNORE INTO retired_tokens SELECT * FROM markers WHERE collection = ? AND "
             "resume_at < ?",
             id, collection.purged));
  collection.retired += db.changes();
  RETURN_IF_ERROR(
      db.Run("DELETE FROM markers WHERE collection = ? AND resume_at < ?", id, collection.purged));
  if (collection.retired > kRememberedTokens) {
    const uint64_t excess =
        std::exchange(collection.retired, kRememberedTokens) - kRememberedTokens;
    RETURN_IF_ERROR(
        db.Run("DELETE FROM tokens WHERE collection = ?1 AND token IN "
               "(SELECT token FROM retired_tokens WHERE collection = ?1 ORDER BY resume_at, token "
               "LIMIT ?2)",
               id, excess));
    RETURN_IF_ERROR(db.Run(
        "DELETE FROM retired_tokens WHERE collection = ?1 ORDER BY resume_at, token LIMIT ?2", id,
        excess));
  }
  return SaveCollection(db, collection);
}

}  // namespace

Status AddGap(Database& db, Collection& collection, Range gap) {
  const int64_t id = collection.id;
  // Joined with its neighbours, so that one look gets past any run of removed positions.
  ASSIGN_OR_RETURN(gap.end, Gaps(db, collection).Look(gap.end));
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
                              absl::FunctionRef<bool(const Record&)> doomed) {
  positions.begin = std::min(std::max(positions.begin, collection.first), positions.end);
  const uint64_t before = collection.records;
  std::vector<Range> runs;
  const Status cut = Cut(db, collection, positions, [&](const Record& record) {
    if (!doomed(record)) return false;
    if (runs.empty() || runs.back().end != record.position)
      runs.push_back({record.position, record.position});
    ++runs.back().end;
    --collection.records;
    collection.bytes -= std::min<uint64_t>(collection.bytes, record.example.size());
    return true;
  });
  // A damaged chunk stops the work, but what came before it is gone and must be accounted for.
  for (const Range run : runs) RETURN_IF_ERROR(AddGap(db, collection, run));
  if (!runs.empty()) RETURN_IF_ERROR(Release(db, collection));
  RETURN_IF_ERROR(cut);
  return before - collection.records;
}

StatusOr<Expiry> ExpireSome(Database& db, Collection& collection, const Retention& retention,
                            Now now) {
  uint64_t too_old = collection.first;
  if (retention.max_age_ms) {
    ASSIGN_OR_RETURN(too_old,
                     PositionAt(db, collection, now.age - *retention.max_age_ms + 1, &Now::age));
  }
  const auto too_big = [&] {
    return retention.max_bytes && collection.bytes > *retention.max_bytes;
  };
  Expiry expiry;
  Range positions{collection.first, too_big() ? collection.next : too_old};
  ASSIGN_OR_RETURN(expiry.removed, RemoveSome(db, collection, positions, [&](const Record& record) {
                     return record.position < too_old || too_big();
                   }));
  expiry.more = expiry.removed != 0 && (collection.first < too_old || too_big());
  if (retention.max_age_ms && collection.records != 0) {
    ASSIGN_OR_RETURN(const Now oldest, ArrivalOf(db, collection, collection.first));
    expiry.next_in_ms = oldest.age + *retention.max_age_ms - now.age;
    // Once the clock is set, the time that the device was off may turn out to count.
    if (now.wall < Timeline::kClockIsSetMs)
      expiry.next_in_ms = std::min(*expiry.next_in_ms, kAskAgainMs);
  }
  return expiry;
}

Status Clear(Database& db, Collection& collection) {
  collection.first = collection.next;
  collection.records = collection.bytes = 0;
  return SaveCollection(db, collection);
}

Status PurgeCleared(Database& db, Collection& collection) {
  Range positions{collection.purged, collection.first};
  const Status cut = Cut(db, collection, positions, [](const Record& /*record*/) { return true; });
  if (absl::IsDataLoss(cut)) {
    // Nothing in a chunk whose directory is damaged can be read, so all of it may go.
    RETURN_IF_ERROR(Chunk::Drop(db, collection, positions.begin));
  } else {
    RETURN_IF_ERROR(cut);
  }
  collection.purged = positions.begin;
  return Release(db, collection);
}

}  // namespace exampled::storage
