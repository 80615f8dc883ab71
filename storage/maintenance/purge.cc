#include "storage/maintenance/purge.h"

#include <algorithm>
#include <span>

#include "storage/chunk/seal.h"
#include "storage/collection/schemas.h"
#include "storage/collection/token_quota.h"
#include "storage/index/index_update.h"
#include "storage/maintenance/removal.h"
#include "storage/read/state_table.h"
#include "storage/sqlite/format.h"

namespace exampled::storage {
namespace {

// This id stands for the garbage table in the set of damaged collections.
constexpr int64_t kGarbageId = -1;

// A statement that deletes rows of one table. `rows` is how many it deletes at a time, which
// usually comes to a few megabytes.
struct Purge {
  const char* sql;
  int64_t rows;
};

// Each deletes at most ?2 rows of collection ?1, whose keys start at ?1 << 44. The newest chunks go
// first, because they lie at the end of the file.
static_assert(kPositionBits == 44 && kStatePartBits == 17);
constexpr Purge kDeletedCollectionPurges[] = {
    {"DELETE FROM staged WHERE id IN (SELECT id FROM staged "
     "WHERE id BETWEEN ?1 << 44 AND (?1 << 44) + 0xfffffffffff LIMIT ?2)",
     1},
    {"DELETE FROM chunks WHERE id IN (SELECT id FROM chunks "
     "WHERE id BETWEEN ?1 << 44 AND (?1 << 44) + 0xfffffffffff ORDER BY id DESC LIMIT ?2)",
     48},
    {"DELETE FROM gaps WHERE id IN (SELECT id FROM gaps "
     "WHERE id BETWEEN ?1 << 44 AND (?1 << 44) + 0xfffffffffff LIMIT ?2)",
     10'000},
    {"DELETE FROM arrivals WHERE id IN (SELECT id FROM arrivals "
     "WHERE id BETWEEN ?1 << 44 AND (?1 << 44) + 0xfffffffffff LIMIT ?2)",
     10'000},
    {"DELETE FROM cursor_states WHERE id IN (SELECT id FROM cursors JOIN cursor_states USING (id) "
     "WHERE collection = ?1 LIMIT ?2)",
     1},
    {"DELETE FROM state_parts WHERE id IN (SELECT p.id FROM cursors c CROSS JOIN state_parts p "
     "ON p.id >= c.id << 17 AND p.id < (c.id + 1) << 17 WHERE collection = ?1 LIMIT ?2)",
     4},
    {"DELETE FROM cursors WHERE id IN (SELECT id FROM cursors WHERE collection = ?1 LIMIT ?2)",
     256},
    {"DELETE FROM tokens WHERE collection = ?1 AND token IN "
     "(SELECT token FROM tokens WHERE collection = ?1 LIMIT ?2)",
     10'000},
    {"DELETE FROM token_blocks WHERE id IN (SELECT id FROM token_blocks "
     "WHERE id BETWEEN ?1 << 44 AND (?1 << 44) + 0xfffffffffff LIMIT ?2)",
     1024},
    {"DELETE FROM index_values WHERE id IN (SELECT id FROM index_values "
     "WHERE id BETWEEN ?1 << 44 AND (?1 << 44) + 0xfffffffffff LIMIT ?2)",
     1},
    {"DELETE FROM index_segments WHERE id IN (SELECT id FROM index_segments "
     "WHERE id BETWEEN ?1 << 44 AND (?1 << 44) + 0xfffffffffff LIMIT ?2)",
     32},
    {"DELETE FROM feature_indexes WHERE id IN (SELECT id FROM feature_indexes "
     "WHERE id BETWEEN ?1 << 44 AND (?1 << 44) + 0xfffffffffff LIMIT ?2)",
     16},
    {"DELETE FROM removals WHERE id IN (SELECT id FROM removals "
     "WHERE id BETWEEN ?1 << 44 AND (?1 << 44) + 0xfffffffffff LIMIT ?2)",
     10'000},
    {"DELETE FROM replacements WHERE id IN (SELECT id FROM replacements "
     "WHERE id BETWEEN ?1 << 44 AND (?1 << 44) + 0xfffffffffff LIMIT ?2)",
     10'000},
    {"DELETE FROM priorities WHERE rowid IN "
     "(SELECT rowid FROM priorities WHERE collection = ?1 LIMIT ?2)",
     128},
    {"DELETE FROM markers WHERE (collection, resume_at, token) IN "
     "(SELECT collection, resume_at, token FROM markers WHERE collection = ?1 LIMIT ?2)",
     10'000},
    {"DELETE FROM retired_tokens WHERE (collection, resume_at, token) IN "
     "(SELECT collection, resume_at, token FROM retired_tokens WHERE collection = ?1 LIMIT ?2)",
     10'000},
    {"DELETE FROM collections WHERE id = ?1 AND ?2", 1},
};

// Each deletes at most ?1 of the rows that the garbage table names. The last then takes them
// out of that table.
constexpr Purge kGarbagePurges[] = {
    {"DELETE FROM cursor_states WHERE id IN (SELECT id FROM garbage CROSS JOIN cursor_states "
     "ON id = key WHERE kind = 'state' LIMIT ?1)",
     1},
    {"DELETE FROM state_parts WHERE id IN (SELECT id FROM garbage CROSS JOIN state_parts "
     "ON id = key WHERE kind = 'state_part' LIMIT ?1)",
     4},
    {"DELETE FROM staged WHERE id IN (SELECT id FROM garbage CROSS JOIN staged "
     "ON id = key WHERE kind = 'part' LIMIT ?1)",
     1},
    {"DELETE FROM sources WHERE (collection, owner, name) IN "
     "(SELECT sources.collection, owner, name "
     "FROM garbage CROSS JOIN erasures ON erasures.collection = key "
     "CROSS JOIN sources ON sources.collection = erasures.collection "
     "WHERE kind = 'sources' AND NOT anonymous AND sources.deletions < erasures.deletions "
     "LIMIT ?1)",
     10'000},
    {"DELETE FROM garbage WHERE kind IN ('state', 'state_part', 'part', 'sources') AND ?1", 1},
};

// Runs the first of the purges that finds any rows, and returns whether there was one.
template <typename... Args>
StatusOr<bool> RunFirst(Database& db, std::span<const Purge> purges, WorkLimit work, Args... args) {
  for (const Purge& purge : purges) {
    RETURN_IF_ERROR(db.Run(purge.sql, args..., work.Of(purge.rows)));
    if (db.changes() != 0) return true;
  }
  return false;
}

// Does a step for a collection that the garbage table names, and takes it out once it is clean.
// Returns whether the pass is done with it.
StatusOr<bool> PurgeLiveCollection(Database& db, int64_t id, uint64_t& until, WorkLimit work) {
  ASSIGN_OR_RETURN(std::optional<Collection> collection, FindCollectionById(db, id));
  if (collection) {
    ASSIGN_OR_RETURN(const bool more, PurgeIndexes(db, *collection, work));
    if (more) return false;
    if (until == 0) until = collection->first;
    RETURN_IF_ERROR(PurgeFront(db, *collection, Purging::kEverything, work).status());
    if (collection->purged < collection->first) return collection->purged >= until;
    ASSIGN_OR_RETURN(const bool trimmed, TrimTokens(db, *collection, work));
    if (trimmed) {
      RETURN_IF_ERROR(SaveCollection(db, *collection));
      return collection->first > until;
    }
  }
  RETURN_IF_ERROR(db.Run("DELETE FROM garbage WHERE kind = 'records' AND key = ?", id));
  return true;
}

// Returns the id of the next live collection that the pass has to purge, or 0 if there is none.
StatusOr<int64_t> NextLiveCollection(Database& db, const PurgePass& pass) {
  int64_t id = pass.collection - 1;
  do {
    ASSIGN_OR_RETURN(
        id,
        pass.only
            ? db.Number(0,
                        "SELECT id FROM collections CROSS JOIN garbage ON kind = "
                        "'records' AND key = id WHERE name = ? AND id > ?",
                        Text{*pass.only}, id)
            : db.Number(0, "SELECT min(key) FROM garbage WHERE kind = 'records' AND key > ?", id));
  } while (pass.damaged.contains(id));
  return id;
}

}  // namespace

Status MarkDeleted(Database& db, Collection& collection) {
  // Its anonymous sources outlast it.
  RETURN_IF_ERROR(SealTailWithoutRecords(db, collection));
  for (const char* sql :
       {"DELETE FROM tails WHERE id = ?", "DELETE FROM token_runs WHERE collection = ?",
        "DELETE FROM uncompacted WHERE collection = ?"}) {
    RETURN_IF_ERROR(db.Run(sql, collection.id));
  }
  --db.added().collections;
  db.added().records -= static_cast<int64_t>(collection.saved_records);
  const Text name{collection.name};
  RETURN_IF_ERROR(db.Run(
      "UPDATE former_identities SET valid_until = NULL WHERE name = ? AND valid_until >= 0", name));
  RETURN_IF_ERROR(db.Run("INSERT OR REPLACE INTO former_identities VALUES (?, ?, NULL)",
                         collection.identity, name));
  RETURN_IF_ERROR(SaveSchema(db, collection.name, ""));
  return db.Run("UPDATE collections SET name = NULL WHERE id = ?", collection.id);
}

StatusOr<bool> PurgeSome(Database& db, WorkLimit work, PurgePass& pass, int64_t& id) {
  if (!pass.garbage_is_done && !pass.damaged.contains(id = kGarbageId)) {
    ASSIGN_OR_RETURN(const bool found, RunFirst(db, kGarbagePurges, work));
    if (found) return true;
    pass.garbage_is_done = true;
  }

  id = 0;
  do {
    ASSIGN_OR_RETURN(
        id, db.Number(0, "SELECT min(id) FROM collections WHERE name IS NULL AND id > ?", id));
  } while (pass.damaged.contains(id));
  if (id != 0) return RunFirst(db, kDeletedCollectionPurges, work, id);

  ASSIGN_OR_RETURN(id, NextLiveCollection(db, pass));
  if (id == 0) return false;
  if (std::exchange(pass.collection, id) != id) pass.until = 0;
  ASSIGN_OR_RETURN(const bool done, PurgeLiveCollection(db, id, pass.until, work));
  if (done) {
    ++pass.collection;
    pass.until = 0;
  }
  return true;
}

StatusOr<uint64_t> ShrinkSome(Database& db, uint64_t keep, WorkLimit work) {
  constexpr int64_t kPagesAtOnce = 256;
  constexpr int64_t kMovesAtOnce = 2048;
  ASSIGN_OR_RETURN(const int64_t pages, db.Number(0, "PRAGMA page_count"));
  ASSIGN_OR_RETURN(const int64_t free_pages, db.Number(0, "PRAGMA freelist_count"));
  const int64_t used = pages - free_pages;
  // Giving a page back means moving another, which is wasted where appends will soon want it.
  const int64_t surplus = free_pages - std::min<int64_t>(used / 7, std::min<uint64_t>(keep, pages));
  if (surplus <= 0) return 0;
  // An incremental vacuum searches the list of free pages for each page that it gives back, which
  // takes quadratic time. A full one does not, but it moves all that it has to in one commit.
  if (surplus > std::max(used, kPagesAtOnce) &&
      used <= work.Of(std::max(kMovesAtOnce, surplus / 64))) {
    RETURN_IF_ERROR(db.RunScript("PRAGMA auto_vacuum = FULL"));
    return free_pages;
  }
  RETURN_IF_ERROR(db.RunScript(
      fmt::format("PRAGMA incremental_vacuum({})", std::min(surplus, work.Of(kPagesAtOnce)))));
  ASSIGN_OR_RETURN(const int64_t still_free, db.Number(0, "PRAGMA freelist_count"));
  return std::max<int64_t>(0, free_pages - still_free);
}

}  // namespace exampled::storage
