// A collection's row, and the gaps among its positions.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/collection/range.h"
#include "storage/collection/tail.h"
#include "storage/sqlite/sql.h"

namespace exampled::storage {

// A copy of a collection's row and its tail. The counters include the tail's records. Changes are
// stored only by SaveCollection.
struct Collection {
  int64_t id = 0;
  std::string name;
  uint64_t identity = 0;
  // All positions before `first` have been removed. The next record gets position `next`.
  uint64_t first = 0;
  uint64_t next = 0;
  uint64_t records = 0;
  uint64_t bytes = 0;
  // The arrival time of the last record before the tail.
  Now last_arrival;
  // Positions from this one up to `first` have been removed, but may not have been purged yet.
  uint64_t purged = 0;
  // The number of retired tokens, which are the remembered tokens of removed records.
  uint64_t retired = 0;
  uint32_t salt = 0;
  // The run of the daemon that last appended to the collection. See identity.h.
  uint64_t appending_run = 0;
  // The disk space that the collection's tokens take. See token_quota.h.
  uint64_t live_token_bytes = 0;
  uint64_t other_token_bytes = 0;
  uint64_t markers_added = 0;
  // Whether new chunks are compressed.
  bool compress = false;
  Tail tail;
  // What `records` was when the collection was last loaded or saved.
  uint64_t saved_records = 0;

  // Returns the part of `identity` that stays the same until the collection is deleted.
  uint32_t family() const { return identity >> 32; }
  bool has_gaps() const { return records != next - first; }
  // Returns how many records have ever been removed. With a range of positions, this number fixes
  // which records there are, so it serves as the version of the collection.
  uint64_t version() const { return next - records; }
  // Returns the end of the positions that are in chunks, which is where the tail begins.
  uint64_t sealed() const { return next - tail.records.size(); }
  // Returns null unless the tail holds this position. Its record may have expired.
  const Tail::Entry* InTail(uint64_t position) const {
    return position >= sealed() && position < next ? &tail.records[position - sealed()] : nullptr;
  }
  Now newest_arrival() const {
    return tail.records.empty() ? last_arrival : tail.records.back().arrival;
  }
};

StatusOr<std::optional<Collection>> FindCollection(Database& db, std::string_view name);
StatusOr<std::optional<Collection>> FindCollectionById(Database& db, int64_t id);
// Returns NOT_FOUND if there is no such collection.
StatusOr<Collection> GetCollection(Database& db, std::string_view name);
// Loads a collection again, for work that takes several transactions. Returns NOT_FOUND if the
// collection that had this family() has been deleted, even if another now has its name.
StatusOr<Collection> SameCollection(Database& db, std::string_view name, uint32_t family);

// These load rows alone, whose counters leave the tail out and may even be negative. AddTail
// completes one, and DropTail does so if its tail is damaged.
StatusOr<std::optional<Collection>> FindCollectionRow(Database& db, std::string_view name);
StatusOr<std::vector<Collection>> AllCollectionRows(Database& db);
Status AddTail(Database& db, Collection& row);
// Deletes the tail, and uses up every position that it may have had, since tokens may name them.
// The caller has to mark those positions as removed, correct the counters, and save the collection.
Status DropTail(Database& db, Collection& row);

StatusOr<Collection> CreateCollection(Database& db, std::string_view name);
Status SaveCollection(Database& db, Collection& collection);

// A view of a collection's gaps, which are its runs of removed positions. It must not outlive its
// transaction.
class Gaps {
 public:
  Gaps(Database& db, const Collection& collection) : db_(db), collection_(collection) {}

  // Returns `position` if it has a record, and otherwise the end of the gap that it is in.
  StatusOr<uint64_t> SkipRemoved(uint64_t position) {
    if (position < collection_.first) return collection_.first;
    if (!collection_.has_gaps() || live_.Contains(position)) return position;
    return SkipRemovedInTable(position);
  }

  // Does the same from the gaps table alone, for use while the collection's counters are changing.
  StatusOr<uint64_t> SkipRemovedInTable(uint64_t position);

  // Visits each run of positions within `range` that have records, until `visit` returns false.
  Status VisitLive(Range range, absl::FunctionRef<bool(Range)> visit);

 private:
  Database& db_;
  const Collection& collection_;
  Range live_;
};

}  // namespace exampled::storage
