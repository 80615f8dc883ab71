#include "storage/collection/collection.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/names.h"
#include "base/text.h"
#include "storage/collection/token_quota.h"
#include "storage/sqlite/format.h"

namespace exampled::storage {
namespace {

// Converts a row of `SELECT * FROM collections`.
Collection FromRow(const Rows& row) {
  return {.id = row.Int(0),
          .name = std::string(row.Bytes(1)),
          .identity = static_cast<uint64_t>(row.Int(2)),
          .first = static_cast<uint64_t>(row.Int(3)),
          .next = static_cast<uint64_t>(row.Int(4)),
          .records = static_cast<uint64_t>(row.Int(5)),
          .bytes = static_cast<uint64_t>(row.Int(6)),
          .last_arrival = {row.Int(7), row.Int(8)},
          .purged = static_cast<uint64_t>(row.Int(9)),
          .retired = static_cast<uint64_t>(row.Int(10)),
          .salt = static_cast<uint32_t>(row.Int(11)),
          .appending_run = static_cast<uint64_t>(row.Int(12)),
          .live_token_bytes = static_cast<uint64_t>(row.Int(13)),
          .other_token_bytes = static_cast<uint64_t>(row.Int(14)),
          .markers_added = static_cast<uint64_t>(row.Int(15)),
          .compress = row.Int(16) != 0,
          .saved_records = static_cast<uint64_t>(row.Int(5))};
}

StatusOr<std::optional<Collection>> FirstOf(Rows row) {
  if (row.Next()) return FromRow(row);
  RETURN_IF_ERROR(row.status());
  return std::nullopt;
}

StatusOr<std::optional<Collection>> WithTail(Database& db,
                                             StatusOr<std::optional<Collection>> row) {
  if (row.ok() && *row) RETURN_IF_ERROR(AddTail(db, **row));
  return row;
}

// What a tail's records add to their collection's counters.
struct TailCounts {
  explicit TailCounts(const Tail& tail) : records(tail.records.size()) {
    for (const Tail::Entry& entry : tail.records) {
      bytes += entry.example.size();
      token_bytes += LiveTokenBytes(entry.token.size());
    }
  }

  uint64_t records;
  uint64_t bytes = 0;
  uint64_t token_bytes = 0;
};

StatusOr<int64_t> FreeCollectionId(Database& db) {
  ASSIGN_OR_RETURN(const int64_t highest, db.Number(0, "SELECT max(id) FROM collections"));
  if (highest + 1 < kCollectionLimit) return highest + 1;
  // An id shares a rowid with a position, so there are few ids, and free ones have to be reused.
  return db.Number(1,
                   "SELECT id + 1 FROM (SELECT 0 AS id UNION ALL SELECT id FROM collections) "
                   "WHERE id + 1 NOT IN (SELECT id FROM collections) LIMIT 1");
}

}  // namespace

StatusOr<std::optional<Collection>> FindCollectionRow(Database& db, std::string_view name) {
  RETURN_IF_ERROR(CheckName("collection", name));
  return FirstOf(db.Query("SELECT * FROM collections WHERE name = ?", Text{name}));
}

Status AddTail(Database& db, Collection& row) {
  StatusOr<Tail> tail = LoadTail(db, row.id);
  if (!absl::IsDataLoss(tail.status())) RETURN_IF_ERROR(tail.status());
  if (!tail.ok() || (!tail->records.empty() && tail->first < row.next)) {
    return DataLoss("the store is damaged: the newest records of collection {} fail their checksum",
                    Quote(row.name));
  }
  row.tail = *std::move(tail);
  const TailCounts counts(row.tail);
  if (counts.records != 0) row.next = row.tail.first + counts.records;
  row.saved_records = row.records += counts.records;
  row.bytes += counts.bytes;
  row.live_token_bytes += counts.token_bytes;
  return OkStatus();
}

Status DropTail(Database& db, Collection& row) {
  row.next = std::min(row.next + Tail::kMaxRecords, kPositionLimit - 1);
  row.records = std::max<int64_t>(0, static_cast<int64_t>(row.records));
  return db.Run("DELETE FROM tails WHERE id = ?", row.id);
}

StatusOr<std::optional<Collection>> FindCollection(Database& db, std::string_view name) {
  return WithTail(db, FindCollectionRow(db, name));
}

StatusOr<std::optional<Collection>> FindCollectionById(Database& db, int64_t id) {
  auto row = FirstOf(db.Query("SELECT * FROM collections WHERE id = ? AND name IS NOT NULL", id));
  return WithTail(db, std::move(row));
}

StatusOr<Collection> GetCollection(Database& db, std::string_view name) {
  ASSIGN_OR_RETURN(std::optional<Collection> found, FindCollection(db, name));
  if (!found) return NotFound("there is no collection {}", Quote(name));
  return *std::move(found);
}

StatusOr<Collection> SameCollection(Database& db, std::string_view name, uint32_t family) {
  ASSIGN_OR_RETURN(std::optional<Collection> found, FindCollection(db, name));
  if (found && found->family() == family) return *std::move(found);
  return NotFound("collection {} was deleted during the read", Quote(name));
}

StatusOr<std::vector<Collection>> AllCollectionRows(Database& db) {
  std::vector<Collection> all;
  Rows row = db.Query("SELECT * FROM collections WHERE name IS NOT NULL ORDER BY name");
  while (row.Next()) all.push_back(FromRow(row));
  RETURN_IF_ERROR(row.status());
  return all;
}

StatusOr<Collection> CreateCollection(Database& db, std::string_view name) {
  ASSIGN_OR_RETURN(const int64_t id, FreeCollectionId(db));
  if (id >= kCollectionLimit) {
    return FailedPrecondition("the store has {} collections, which is the limit", Commas(id - 1));
  }
  Collection collection{.id = id,
                        .name = std::string(name),
                        .identity = RandomId(),
                        .salt = static_cast<uint32_t>(RandomId())};
  RETURN_IF_ERROR(db.Run("INSERT INTO collections (id, name, identity, salt) VALUES (?, ?, ?, ?)",
                         id, Text{name}, collection.identity, collection.salt));
  ++db.added().collections;
  return collection;
}

Status SaveCollection(Database& db, Collection& collection) {
  db.added().records += static_cast<int64_t>(
      collection.records - std::exchange(collection.saved_records, collection.records));
  collection.tail.first = collection.sealed();
  RETURN_IF_ERROR(SaveTail(db, collection.id, collection.tail));
  // If only the tail has grown, the row stays as it is, and SQLite does not write its page.
  const TailCounts tail(collection.tail);
  return db.Run(
      "UPDATE collections SET first_position = ?, next_position = ?, records = ?, bytes = ?, "
      "last_arrival = ?, last_age = ?, purged_position = ?, retired_tokens = ?, identity = ?, "
      "appending_run = ?, live_token_bytes = ?, other_token_bytes = ?, markers_added = ?, "
      "compress = ? WHERE id = ?",
      collection.first, collection.sealed(), collection.records - tail.records,
      collection.bytes - tail.bytes, collection.last_arrival.wall, collection.last_arrival.age,
      collection.purged, collection.retired, collection.identity, collection.appending_run,
      collection.live_token_bytes - tail.token_bytes, collection.other_token_bytes,
      collection.markers_added, collection.compress, collection.id);
}

StatusOr<uint64_t> Gaps::SkipRemovedInTable(uint64_t position) {
  Rows gap = db_.Query("SELECT id, first_position FROM gaps WHERE id BETWEEN ? AND ? LIMIT 1",
                       Key(collection_.id, position), Key(collection_.id, kPositionLimit));
  const uint64_t gap_begin = gap.Next() ? gap.Int(1) : collection_.next;
  RETURN_IF_ERROR(gap.status());
  if (gap_begin <= position && position < collection_.next) return PositionOf(gap.Int(0)) + 1;
  live_ = {position, gap_begin};
  return position;
}

Status Gaps::VisitLive(Range range, absl::FunctionRef<bool(Range)> visit) {
  uint64_t begin = std::max(range.begin, collection_.first);
  Rows gap = db_.Query("SELECT id, first_position FROM gaps WHERE id BETWEEN ? AND ?",
                       Key(collection_.id, begin), Key(collection_.id, kPositionLimit));
  while (begin < range.end) {
    const bool found = gap.Next();
    RETURN_IF_ERROR(gap.status());
    const uint64_t end = found ? std::min<uint64_t>(gap.Int(1), range.end) : range.end;
    if ((begin < end && !visit({begin, end})) || !found) break;
    begin = PositionOf(gap.Int(0)) + 1;
  }
  return OkStatus();
}

}  // namespace exampled::storage
