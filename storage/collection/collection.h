// A collection's row, and what the indexes beside it tell without reading a record.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/collection/range.h"
#include "storage/sqlite/sql.h"

namespace exampled::storage {

struct Collection {
  int64_t id = 0;
  std::string name;
  uint64_t identity = 0;
  // Positions before `first` have expired; `next` goes to the next record.
  uint64_t first = 0;
  uint64_t next = 0;
  uint64_t records = 0;
  uint64_t bytes = 0;
  int64_t last_arrival = 0;
  int64_t last_age = 0;
  // Positions from here up to `first` have been removed, but may still have rows.
  uint64_t purged = 0;
  // Tokens of removed records that it remembers.
  uint64_t retired = 0;
  uint32_t salt = 0;
  // The run of the daemon that last appended to it. See identity.h.
  uint64_t appending_run = 0;
  // What its tokens take on the disk. See token_quota.h.
  uint64_t live_token_bytes = 0;
  uint64_t other_token_bytes = 0;
  uint64_t markers_added = 0;

  // The part of `identity` that stays the same until the collection is deleted.
  uint32_t family() const { return identity >> 32; }
  bool has_gaps() const { return records != next - first; }
};

StatusOr<std::optional<Collection>> FindCollection(Database& db, std::string_view name);
// NOT_FOUND if there is none.
StatusOr<Collection> GetCollection(Database& db, std::string_view name);
// For work that takes several transactions: NOT_FOUND if the collection that had this family() has
// been deleted.
StatusOr<Collection> SameCollection(Database& db, std::string_view name, uint32_t family);
StatusOr<std::vector<Collection>> AllCollections(Database& db);

StatusOr<Collection> CreateCollection(Database& db, std::string_view name);
Status SaveCollection(Database& db, const Collection& collection);

// Tells which positions have lost their records. Lasts no longer than its transaction.
class Gaps {
 public:
  Gaps(Database& db, const Collection& collection) : db_(db), collection_(collection) {}

  // `position` itself if it has a record; otherwise the end of the run of removed ones that it is
  // in.
  StatusOr<uint64_t> SkipRemoved(uint64_t position) {
    if (position < collection_.first) return collection_.first;
    if (!collection_.has_gaps() || live_.Contains(position)) return position;
    return Look(position);
  }

  // The same by the table alone, for when the collection's counters are in flux.
  StatusOr<uint64_t> Look(uint64_t position);

 private:
  Database& db_;
  const Collection& collection_;
  Range live_;
};

}  // namespace exampled::storage
