#include "storage/deletion.h"

#include "storage/format.h"
#include "storage/removal.h"
#include "storage/schemas.h"

namespace exampled::storage {
namespace {

// Each takes a few megabytes of the rows whose rowids are from ?1 to ?2. The newest chunks go
// first: they lie at the end of the file.
constexpr const char* kPurgeByKey[] = {
    "DELETE FROM staged WHERE id BETWEEN ?1 AND ?2 LIMIT 1",
    "DELETE FROM chunks WHERE id BETWEEN ?1 AND ?2 ORDER BY id DESC LIMIT 48",
    "DELETE FROM gaps WHERE id BETWEEN ?1 AND ?2 LIMIT 10000",
    "DELETE FROM arrivals WHERE id BETWEEN ?1 AND ?2 LIMIT 10000",
};

// The same for the rows of collection ?1.
constexpr const char* kPurgeByCollection[] = {
    "DELETE FROM cursor_states WHERE id IN (SELECT id FROM cursors WHERE collection = ?1) LIMIT 1",
    "DELETE FROM cursors WHERE collection = ?1",
    "DELETE FROM tokens WHERE collection = ?1 LIMIT 10000",
    "DELETE FROM markers WHERE collection = ?1 LIMIT 10000",
    "DELETE FROM retired_tokens WHERE collection = ?1 LIMIT 10000",
    "DELETE FROM collections WHERE id = ?1",
};

}  // namespace

Status MarkDeleted(Database& db, const Collection& collection) {
  const Text name{collection.name};
  RETURN_IF_ERROR(db.Run("UPDATE former_identities SET valid_until = NULL WHERE name = ?", name));
  RETURN_IF_ERROR(
      db.Run("INSERT INTO former_identities VALUES (?, ?, NULL)", collection.identity, name));
  RETURN_IF_ERROR(SaveSchema(db, collection.name, ""));
  return db.Run("UPDATE collections SET name = NULL WHERE id = ?", collection.id);
}

StatusOr<bool> PurgeSome(Database& db, bool thorough, const std::set<int64_t>& damaged,
                         int64_t& id) {
  do {
    ASSIGN_OR_RETURN(
        id, db.Number(0, "SELECT min(id) FROM collections WHERE name IS NULL AND id > ?", id));
  } while (damaged.contains(id));
  if (id != 0) {
    for (const char* sql : kPurgeByKey) {
      RETURN_IF_ERROR(db.Run(sql, Key(id, 0), Key(id, kPositionLimit)));
      if (db.changes() != 0) return true;
    }
    for (const char* sql : kPurgeByCollection) {
      RETURN_IF_ERROR(db.Run(sql, id));
      if (db.changes() != 0) return true;
    }
  }
  ASSIGN_OR_RETURN(std::vector<Collection> collections, AllCollections(db));
  for (Collection& collection : collections) {
    if (collection.purged >= collection.first || damaged.contains(collection.id)) continue;
    id = collection.id;
    RETURN_IF_ERROR(PurgeCleared(db, collection));
    return true;
  }
  // Giving a page back means moving another, which is wasted where appends will soon want it.
  ASSIGN_OR_RETURN(const int64_t pages, db.Number(0, "PRAGMA page_count"));
  ASSIGN_OR_RETURN(const int64_t free_pages, db.Number(0, "PRAGMA freelist_count"));
  if (free_pages <= (thorough ? 0 : pages / 8)) return false;
  RETURN_IF_ERROR(db.Run("PRAGMA incremental_vacuum(256)"));
  ASSIGN_OR_RETURN(const int64_t still_free, db.Number(0, "PRAGMA freelist_count"));
  return still_free < free_pages;
}

}  // namespace exampled::storage
