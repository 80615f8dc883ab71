#include "storage/collection/collection.h"

#include "base/bytes.h"
#include "base/names.h"
#include "base/text.h"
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
          .last_arrival = row.Int(7),
          .last_age = row.Int(8),
          .purged = static_cast<uint64_t>(row.Int(9)),
          .retired = static_cast<uint64_t>(row.Int(10)),
          .salt = static_cast<uint32_t>(row.Int(11)),
          .appending_run = static_cast<uint64_t>(row.Int(12)),
          .live_token_bytes = static_cast<uint64_t>(row.Int(13)),
          .other_token_bytes = static_cast<uint64_t>(row.Int(14)),
          .markers_added = static_cast<uint64_t>(row.Int(15))};
}

}  // namespace

StatusOr<std::optional<Collection>> FindCollection(Database& db, std::string_view name) {
  RETURN_IF_ERROR(CheckName("collection", name));
  Rows row = db.Query("SELECT * FROM collections WHERE name = ?", Text{name});
  if (row.Next()) return FromRow(row);
  RETURN_IF_ERROR(row.status());
  return std::nullopt;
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

StatusOr<std::vector<Collection>> AllCollections(Database& db) {
  std::vector<Collection> all;
  Rows row = db.Query("SELECT * FROM collections WHERE name IS NOT NULL ORDER BY name");
  while (row.Next()) all.push_back(FromRow(row));
  RETURN_IF_ERROR(row.status());
  return all;
}

StatusOr<Collection> CreateCollection(Database& db, std::string_view name) {
  // An id shares a rowid with a position, so there are few ids, and the lowest free one is reused.
  ASSIGN_OR_RETURN(
      const int64_t id,
      db.Number(1,
                "SELECT id + 1 FROM (SELECT 0 AS id UNION ALL SELECT id FROM "
                "collections) WHERE id + 1 NOT IN (SELECT id FROM collections) LIMIT 1"));
  if (id >= kCollectionLimit) {
    return FailedPrecondition("the store has {} collections, which is the limit", Commas(id - 1));
  }
  Collection collection{.id = id,
                        .name = std::string(name),
                        .identity = RandomId(),
                        .salt = static_cast<uint32_t>(RandomId())};
  RETURN_IF_ERROR(db.Run("INSERT INTO collections (id, name, identity, salt) VALUES (?, ?, ?, ?)",
                         id, Text{name}, collection.identity, collection.salt));
  return collection;
}

Status SaveCollection(Database& db, const Collection& collection) {
  return db.Run(
      "UPDATE collections SET first_position = ?, next_position = ?, records = ?, bytes = ?, "
      "last_arrival = ?, last_age = ?, purged_position = ?, retired_tokens = ?, identity = ?, "
      "appending_run = ?, live_token_bytes = ?, other_token_bytes = ?, markers_added = ? WHERE id "
      "= ?",
      collection.first, collection.next, collection.records, collection.bytes,
      collection.last_arrival, collection.last_age, collection.purged, collection.retired,
      collection.identity, collection.appending_run, collection.live_token_bytes,
      collection.other_token_bytes, collection.markers_added, collection.id);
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

}  // namespace exampled::storage
