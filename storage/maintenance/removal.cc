#include "storage/maintenance/removal.h"

#include <algorithm>
#include <vector>

#include <exampled/limits.h>

#include "storage/chunk/seal.h"
#include "storage/collection/arrivals.h"
#include "storage/collection/replacements.h"
#include "storage/collection/token_quota.h"
#include "storage/index/feature_index.h"
#include "storage/index/removal_log.h"
#include "storage/maintenance/compaction.h"
#include "storage/sqlite/format.h"

namespace exampled::storage {
namespace {

// One call ends after this many chunks, or after the chunk that takes it past this many records.
constexpr int kChunksAtOnce = 32;
constexpr int kRecordsAtOnce = 2048;

// Has Store::PurgeStep look at the collection.
Status NoteUnpurged(Database& db, const Collection& collection) {
  return db.Run("INSERT OR IGNORE INTO garbage VALUES ('records', ?)", collection.id);
}

void Uncount(Collection& collection, const Record& record) {
  --collection.records;
  SaturatingSubtract(collection.bytes, record.example.size());
  SaturatingSubtract(collection.live_token_bytes, LiveTokenBytes(record.producer_token.size()));
  if (collection.records == 0) collection.bytes = collection.live_token_bytes = 0;
}

// Uncounts the records of a damaged packed frame. Their sizes are unknown, so each counts as one of
// average size.
Status UncountDamaged(Database& db, Collection& collection, Range positions) {
  uint64_t records = 0;
  RETURN_IF_ERROR(Gaps(db, collection).VisitLive(positions, [&](Range run) {
    records += run.size();
    return true;
  }));
  for (; records != 0 && collection.records != 0; --records, --collection.records) {
    collection.bytes -= collection.bytes / collection.records;
    collection.live_token_bytes -= collection.live_token_bytes / collection.records;
  }
  return OkStatus();
}

// Visits a few megabytes of records from the collection's first on, until `visit` returns false.
// `on_damage` is as for Chunk::Visit.
Status VisitOldest(Database& db, const Collection& collection, WorkLimit work, RecordVisitor visit,
                   absl::FunctionRef<bool(Range)> on_damage) {
  uint64_t position = collection.first;
  int visited = 0;
  bool more = true;
  for (int chunks = 0; more && position < collection.sealed(); ++chunks) {
    if (chunks >= work.Of(kChunksAtOnce) || visited >= work.Of(kRecordsAtOnce)) return OkStatus();
    ASSIGN_OR_RETURN(const std::optional<Chunk> chunk, Chunk::From(db, collection, position));
    if (!chunk) break;
    chunk->Visit(
        {position, collection.next},
        [&](const Record& record) {
          ++visited;
          return more = visit(record);
        },
        [&](Range frame) {
          return more = on_damage({std::max(frame.begin, position), frame.end});
        });
    position = chunk->positions().end;
  }
  for (position = std::max(position, collection.sealed()); more && position < collection.next;
       ++position) {
    const Tail::Entry& entry = *collection.InTail(position);
    more = visit({position, entry.example, entry.token});
  }
  return OkStatus();
}

// How the records to remove are chosen among a range.
struct Choice {
  absl::FunctionRef<bool(const Record&)> should_remove;
  // Unless this is empty, only the chunks that hold these sorted positions are looked at.
  std::span<const uint64_t> listed;
  TokenFate fate = TokenFate::kRetired;
};

// Takes the chosen records out of their chunks.
Status RemoveFromChunks(Database& db, Collection& collection, Range& positions, WorkLimit work,
                        const Choice& choice) {
  int visited = 0;
  for (int chunks = 0; chunks < work.Of(kChunksAtOnce) && visited < work.Of(kRecordsAtOnce) &&
                       positions.size() != 0;
       ++chunks) {
    const auto next = std::ranges::lower_bound(choice.listed, positions.begin);
    if (next != choice.listed.end()) positions.begin = *next;
    ASSIGN_OR_RETURN(std::optional<Chunk> chunk, Chunk::From(db, collection, positions.begin));
    if (!chunk || chunk->positions().begin >= positions.end) {
      positions.begin = positions.end;
      break;
    }
    Status retired;
    RETURN_IF_ERROR(chunk->Erase(db, positions, collection.first, [&](const Record& record) {
      ++visited;
      if (!choice.should_remove(record)) return false;
      if (!record.producer_token.empty() && choice.fate == TokenFate::kRetired)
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
  RETURN_IF_ERROR(DeleteArrivals(db, collection, {0, collection.purged}));
  RETURN_IF_ERROR(db.Run("DELETE FROM gaps WHERE id >= ? AND id < ?", Key(collection.id, 0),
                         Key(collection.id, collection.purged)));
  RETURN_IF_ERROR(TrimTokens(db, collection, work).status());
  return SaveCollection(db, collection);
}

StatusOr<uint64_t> RemoveChosen(Database& db, Collection& collection, Range& positions,
                                WorkLimit work, const Choice& choice) {
  positions.begin = std::min(std::max(positions.begin, collection.first), positions.end);
  if (positions.end > collection.sealed()) {
    RETURN_IF_ERROR(SealTail(db, collection));
    RETURN_IF_ERROR(SaveCollection(db, collection));
  }
  const uint64_t before = collection.records;
  std::vector<Range> runs;
  const auto remove = [&](const Record& record) {
    if (!choice.should_remove(record)) return false;
    if (runs.empty() || runs.back().end != record.position)
      runs.push_back({record.position, record.position});
    ++runs.back().end;
    Uncount(collection, record);
    return true;
  };
  const Status status =
      RemoveFromChunks(db, collection, positions, work, {remove, choice.listed, choice.fate});
  // A damaged chunk stops the work, but what came before it is gone and must be accounted for.
  Replacements replacements(db, collection);
  for (const Range run : runs) {
    RETURN_IF_ERROR(AddGap(db, collection, run));
    RETURN_IF_ERROR(replacements.Forget(run));
  }
  if (!runs.empty()) {
    RETURN_IF_ERROR(LogRemovals(db, collection, runs));
    RETURN_IF_ERROR(NoteUnpurged(db, collection));
    RETURN_IF_ERROR(NoteUncompacted(db, collection, {runs.front().begin, runs.back().end}));
    RETURN_IF_ERROR(DropIndexRows(db, collection, work));
  }
  RETURN_IF_ERROR(status);
  return before - collection.records;
}

// Returns the runs of records from the collection's first up to `end`.
StatusOr<std::vector<Range>> RunsBefore(Database& db, const Collection& collection, uint64_t end) {
  std::vector<Range> runs;
  RETURN_IF_ERROR(Gaps(db, collection).VisitLive({collection.first, end}, [&](Range run) {
    runs.push_back(run);
    return true;
  }));
  return runs;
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
  RETURN_IF_ERROR(DeleteArrivals(db, collection, gap));
  if (gap.begin > collection.first)
    return db.Run("INSERT INTO gaps VALUES (?, ?)", Key(id, gap.end - 1), gap.begin);
  if (collection.purged == collection.first) collection.purged = gap.end;
  collection.first = gap.end;
  return OkStatus();
}

StatusOr<uint64_t> RemoveSome(Database& db, Collection& collection, Range& positions,
                              WorkLimit work,
                              absl::FunctionRef<bool(const Record&)> should_remove) {
  return RemoveChosen(db, collection, positions, work, {should_remove});
}

StatusOr<uint64_t> RemoveListed(Database& db, Collection& collection,
                                std::span<const uint64_t>& listed, WorkLimit work,
                                absl::FunctionRef<bool(const Record&)> should_remove,
                                TokenFate fate) {
  if (listed.empty()) return 0;
  const auto remove = [&](const Record& record) {
    return std::ranges::binary_search(listed, record.position) && should_remove(record);
  };
  Range positions{listed.front(), listed.back() + 1};
  StatusOr<uint64_t> removed =
      RemoveChosen(db, collection, positions, work, {remove, listed, fate});
  listed = {std::ranges::lower_bound(listed, positions.begin), listed.end()};
  return removed;
}

StatusOr<uint64_t> RemoveOldest(Database& db, Collection& collection, WorkLimit work,
                                absl::FunctionRef<bool(const Record&)> should_remove) {
  const uint64_t before = collection.records;
  uint64_t end = 0;
  const auto remove = [&](const Record& record) {
    if (!should_remove(record)) return false;
    Uncount(collection, record);
    end = record.position + 1;
    return true;
  };
  // No record of a damaged frame can be read, so all of them go with the first.
  Status status;
  const auto remove_damaged = [&](Range frame) {
    if (!should_remove({.position = frame.begin, .damaged = true})) return false;
    status = UncountDamaged(db, collection, frame);
    if (status.ok()) end = frame.end;
    return status.ok();
  };
  status.Update(VisitOldest(db, collection, work, remove, remove_damaged));
  // A damaged chunk stops the work, but what came before it is gone.
  if (end != 0) {
    ASSIGN_OR_RETURN(const std::vector<Range> runs, RunsBefore(db, collection, end));
    RETURN_IF_ERROR(LogRemovals(db, collection, runs));
    ASSIGN_OR_RETURN(collection.first, Gaps(db, collection).SkipRemovedInTable(end));
    RETURN_IF_ERROR(NoteUnpurged(db, collection));
    RETURN_IF_ERROR(SaveCollection(db, collection));
  }
  RETURN_IF_ERROR(status);
  return before - collection.records;
}

Status Clear(Database& db, Collection& collection) {
  RETURN_IF_ERROR(SealTail(db, collection));
  // No token can lead to a record any more, so the indexes are not needed, nor is their log.
  ASSIGN_OR_RETURN(const std::vector<FeatureIndex> indexes, ListIndexes(db, collection));
  for (const FeatureIndex& index : indexes) RETURN_IF_ERROR(DropIndex(db, collection, index));
  collection.first = collection.next;
  collection.records = collection.bytes = collection.live_token_bytes = 0;
  RETURN_IF_ERROR(NoteUnpurged(db, collection));
  return SaveCollection(db, collection);
}

StatusOr<bool> PurgeFront(Database& db, Collection& collection, Purging purging, WorkLimit work) {
  Range positions{collection.purged, collection.first};
  if (purging == Purging::kWholeChunks && collection.first < collection.sealed()) {
    ASSIGN_OR_RETURN(const int64_t key, KeyAt(db, collection, collection.first));
    positions.end = key < 0 ? 0 : PositionOf(key);
  } else if (purging == Purging::kWholeChunks) {
    positions.end = collection.sealed();
  } else if (collection.first > collection.sealed()) {
    RETURN_IF_ERROR(SealTail(db, collection));
  }
  if (positions.begin >= positions.end) return false;
  // Deleting many tokens from format 1's B-tree would write its pages over and over.
  if (positions.size() > kRememberedTokens && purging == Purging::kEverything) {
    ASSIGN_OR_RETURN(const bool moved, TokenIndex(db, collection).MoveFormat1Tokens(work));
    if (moved) {
      RETURN_IF_ERROR(SaveCollection(db, collection));
      return true;
    }
  }
  const auto all = [](const Record& /*record*/) { return true; };
  const Status status = RemoveFromChunks(db, collection, positions, work, {all});
  if (absl::IsDataLoss(status) && !Chunk::From(db, collection, positions.begin).ok()) {
    // Nothing in a chunk whose directory is damaged can be read, so all of it may go.
    RETURN_IF_ERROR(Chunk::Drop(db, collection, positions.begin));
  } else {
    RETURN_IF_ERROR(db.FailOn(status));
  }
  RETURN_IF_ERROR(Replacements(db, collection).Forget({collection.purged, positions.begin}));
  collection.purged = positions.begin;
  RETURN_IF_ERROR(DropIndexRows(db, collection, work));
  return true;
}

}  // namespace exampled::storage
