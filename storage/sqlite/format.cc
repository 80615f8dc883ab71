#include "storage/sqlite/format.h"

namespace exampled::storage {
namespace {

constexpr char kTables[] = R"sql(
CREATE TABLE format (
  version INTEGER NOT NULL,
  oldest_compatible INTEGER NOT NULL  -- Releases that write an older format must keep out.
);

-- See age_clock.h.
CREATE TABLE timeline (
  id INTEGER PRIMARY KEY, anchor_wall INTEGER NOT NULL, anchor_age INTEGER NOT NULL,
  age INTEGER NOT NULL, unset_since INTEGER NOT NULL
);

CREATE TABLE collections (
  id INTEGER PRIMARY KEY,
  name TEXT UNIQUE,                   -- NULL once deleted, until its rows are gone.
  identity INTEGER NOT NULL,          -- Random; every minted token has it.
  first_position INTEGER NOT NULL DEFAULT 0,
  next_position INTEGER NOT NULL DEFAULT 0,
  records INTEGER NOT NULL DEFAULT 0,
  bytes INTEGER NOT NULL DEFAULT 0,
  last_arrival INTEGER NOT NULL DEFAULT 0,
  last_age INTEGER NOT NULL DEFAULT 0,
  purged_position INTEGER NOT NULL DEFAULT 0,  -- No row is left of the positions before it.
  retired_tokens INTEGER NOT NULL DEFAULT 0,
  salt INTEGER NOT NULL               -- Random and secret. See chunk_format.h.
);

-- Identities that tokens may still have: of deleted collections, and of earlier records.
CREATE TABLE former_identities (
  identity INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  valid_until INTEGER                 -- The position that a restore went back to; NULL if deleted.
);

-- Consecutive records, under Key(collection, first position). See chunk_format.h.
CREATE TABLE chunks (id INTEGER PRIMARY KEY, data BLOB NOT NULL);

-- Runs of erased positions, under Key(collection, last position). Any other position from
-- first_position up to next_position has a record, or the store is damaged.
CREATE TABLE gaps (id INTEGER PRIMARY KEY, first_position INTEGER NOT NULL);

-- Under Key(collection, the first position that arrived then).
CREATE TABLE arrivals (id INTEGER PRIMARY KEY, time INTEGER NOT NULL, age INTEGER NOT NULL);

-- Producers' tokens. The key is the token, not a digest, so tokens that count up touch few pages.
CREATE TABLE tokens (
  collection INTEGER, token BLOB,
  resume_at INTEGER NOT NULL,         -- The position after its record or marker.
  marker INTEGER NOT NULL,
  PRIMARY KEY (collection, token)
) WITHOUT ROWID;

-- The tokens that are in no chunk, oldest first: of markers, and of what has been removed.
CREATE TABLE markers (
  collection INTEGER, resume_at INTEGER, token BLOB,
  PRIMARY KEY (collection, resume_at, token)
) WITHOUT ROWID;
CREATE TABLE retired_tokens (
  collection INTEGER, resume_at INTEGER, token BLOB,
  PRIMARY KEY (collection, resume_at, token)
) WITHOUT ROWID;

-- By the collection's name, since a source can come before its collection and outlast it.
CREATE TABLE sources (
  collection TEXT, owner INTEGER, name BLOB,
  anonymous INTEGER NOT NULL, lease INTEGER NOT NULL, sequence INTEGER NOT NULL,
  position BLOB NOT NULL,
  stored INTEGER NOT NULL, duplicates INTEGER NOT NULL, skipped INTEGER NOT NULL,
  last_used INTEGER NOT NULL,
  PRIMARY KEY (collection, owner, name)
) WITHOUT ROWID;

CREATE TABLE schemas (
  collection TEXT PRIMARY KEY, id INTEGER NOT NULL, checksum INTEGER NOT NULL, data BLOB NOT NULL
);

CREATE TABLE cursors (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  collection INTEGER NOT NULL, owner INTEGER NOT NULL, name TEXT NOT NULL,
  progress BLOB NOT NULL,             -- An exampled.stored.Cursor.
  checksum INTEGER NOT NULL,
  UNIQUE (collection, owner, name)
);

-- Under the cursor's id. See checked_blob.h.
CREATE TABLE cursor_states (id INTEGER PRIMARY KEY, data BLOB NOT NULL);

CREATE TABLE worker_positions (
  name TEXT, population TEXT, task TEXT, collection TEXT, token BLOB NOT NULL,
  PRIMARY KEY (name, population, task, collection)
);
CREATE TABLE worker_runs (name TEXT PRIMARY KEY, report BLOB NOT NULL);

-- The last time that all of a collection was erased.
CREATE TABLE erasures (collection TEXT PRIMARY KEY, time INTEGER NOT NULL);

-- Sealed parts of a worker's unfinished output, under Key(collection, part).
CREATE TABLE staged (id INTEGER PRIMARY KEY, data BLOB NOT NULL);
)sql";

// Adding a column does not rewrite a table, so this takes no longer in a large store.
constexpr char kFormat2[] = R"sql(
-- See identity.h.
ALTER TABLE collections ADD COLUMN appending_run INTEGER NOT NULL DEFAULT 0;
CREATE INDEX former_identities_by_name ON former_identities (name, valid_until);

-- See token_quota.h.
ALTER TABLE collections ADD COLUMN live_token_bytes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE collections ADD COLUMN other_token_bytes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE collections ADD COLUMN markers_added INTEGER NOT NULL DEFAULT 0;
ALTER TABLE markers ADD COLUMN serial INTEGER NOT NULL DEFAULT 0;

-- See sources.h.
ALTER TABLE sources ADD COLUMN removed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sources ADD COLUMN run INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sources ADD COLUMN connection INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sources ADD COLUMN deletions INTEGER NOT NULL DEFAULT 0;
ALTER TABLE erasures ADD COLUMN deletions INTEGER NOT NULL DEFAULT 0;

-- What is out of use and waits to be purged. The kind is 'state', 'state_part' or 'part' with a key
-- of cursor_states, state_parts or staged; 'sources' with the name of a deleted collection; or
-- 'records' with the id of a collection.
CREATE TABLE garbage (kind TEXT, key, PRIMARY KEY (kind, key)) WITHOUT ROWID;
INSERT INTO garbage SELECT 'records', id FROM collections WHERE first_position > 0;

-- Under the collection's id. See tail.h.
CREATE TABLE tails (id INTEGER PRIMARY KEY, data BLOB NOT NULL);

-- These two take over from the table of tokens, which compaction empties. See token_index.h.
CREATE TABLE token_runs (
  collection INTEGER PRIMARY KEY, runs BLOB NOT NULL, greatest BLOB NOT NULL,
  removed_before INTEGER NOT NULL, stale INTEGER NOT NULL
);
CREATE TABLE token_blocks (id INTEGER PRIMARY KEY, data BLOB NOT NULL);

-- See compaction.h.
ALTER TABLE collections ADD COLUMN compress INTEGER NOT NULL DEFAULT 0;
CREATE TABLE uncompacted (
  collection INTEGER PRIMARY KEY, first_position INTEGER NOT NULL, end_position INTEGER NOT NULL
);
INSERT INTO uncompacted
  SELECT id, 0, iif(records = next_position - first_position, 0, next_position) FROM collections
  WHERE records != next_position - first_position
     OR EXISTS (SELECT 1 FROM tokens WHERE collection = id);

-- See state_table.h.
CREATE TABLE state_parts (id INTEGER PRIMARY KEY, data BLOB NOT NULL);

-- The first two are under Key(collection, slot). See feature_index.h, segment.h and removal_log.h.
CREATE TABLE feature_indexes (
  id INTEGER PRIMARY KEY, feature BLOB NOT NULL, serial INTEGER NOT NULL,
  covered INTEGER NOT NULL, kept INTEGER NOT NULL
);
CREATE TABLE index_values (id INTEGER PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE index_segments (id INTEGER PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE removals (
  id INTEGER PRIMARY KEY, first_position INTEGER NOT NULL, end_position INTEGER NOT NULL
);

-- Both columns are a Key(collection, position). See replacements.h.
CREATE TABLE replacements (id INTEGER PRIMARY KEY, original INTEGER NOT NULL);
CREATE INDEX replacements_by_original ON replacements (original);

-- See priority_table.h.
CREATE TABLE priorities (
  collection INTEGER, owner INTEGER, block INTEGER, data BLOB NOT NULL,
  PRIMARY KEY (collection, owner, block)
);
)sql";

constexpr Migration kMigrations[] = {{kTables, 1}, {kFormat2, 2}};

// Temporary files are kept in memory, because on disk they could hold examples that erasure does
// not reach. The WAL keeps its usual size between checkpoints, because syncing a file that has not
// grown is quicker.
constexpr char kWritingSettings[] =
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;"
    "PRAGMA temp_store = MEMORY; PRAGMA cache_size = -6144; PRAGMA cell_size_check = ON;"
    "PRAGMA journal_size_limit = 16777216";

Status Migrate(Database& db, size_t from, std::span<const Migration> migrations) {
  if (from >= migrations.size()) return OkStatus();
  Transaction transaction(db, Database::Access::kWrite);
  for (const Migration& migration : migrations.subspan(from))
    RETURN_IF_ERROR(db.RunScript(migration.sql));
  RETURN_IF_ERROR(db.Run("DELETE FROM format"));
  RETURN_IF_ERROR(db.Run("INSERT INTO format VALUES (?, ?)", migrations.size(),
                         migrations.back().oldest_compatible));
  return transaction.Commit();
}

}  // namespace

bool HasOwnChecksums(std::string_view table) {
  return table == "chunks" || table == "cursors" || table == "cursor_states" ||
         table == "schemas" || table == "staged" || table == "state_parts" || table == "tails" ||
         table == "index_values";
}

std::span<const Migration> Migrations() { return kMigrations; }

StatusOr<int64_t> CheckVersion(Database& db, size_t known) {
  ASSIGN_OR_RETURN(const int64_t application, db.Number(0, "PRAGMA application_id"));
  if (application != kApplicationId) {
    return FailedPrecondition("it is some other program's database");
  }
  Rows row = db.Query("SELECT version, oldest_compatible FROM format");
  if (!row.Next()) {
    RETURN_IF_ERROR(row.status());
    return DataLoss("the store is damaged: it has no format version");
  }
  if (row.Int(1) <= static_cast<int64_t>(known)) return row.Int(0);
  return FailedPrecondition(
      "it was written by a newer release, in format {}, and this one reads format {}; upgrade "
      "exampled",
      row.Int(0), known);
}

Status Initialize(Database& db) {
  // These three settings must come first and in this sequence, because they are fixed once the
  // first page is written.
  RETURN_IF_ERROR(db.RunScript(fmt::format("PRAGMA page_size = {}", kPageBytes)));
  db.ReservePageBytes(kPageBytes - kUsableBytes);
  RETURN_IF_ERROR(db.RunScript("PRAGMA auto_vacuum = INCREMENTAL"));
  RETURN_IF_ERROR(db.RunScript(kWritingSettings));
  RETURN_IF_ERROR(db.RunScript(fmt::format("PRAGMA application_id = {}", kApplicationId)));
  return Migrate(db, 0, kMigrations);
}

Status PrepareForWriting(Database& db, std::span<const Migration> migrations) {
  ASSIGN_OR_RETURN(const int64_t version, CheckVersion(db, migrations.size()));
  RETURN_IF_ERROR(db.RunScript(kWritingSettings));
  // The last run may have left a commit that is only in the kernel's cache, as when it was killed
  // before its sync. Nothing may be acknowledged or built on that until it is on the disk. On a
  // full disk the checkpoint fails, but the WAL is still synced, and reads still work.
  db.Checkpoint(false).IgnoreError();
  RestoreIncrementalVacuum(db).IgnoreError();
  return Annotate(Migrate(db, version, migrations), "upgrading it failed, and it is as it was");
}

Status RestoreIncrementalVacuum(Database& db) {
  constexpr int64_t kFull = 1;
  ASSIGN_OR_RETURN(const int64_t mode, db.Number(0, "PRAGMA auto_vacuum"));
  return mode == kFull ? db.RunScript("PRAGMA auto_vacuum = INCREMENTAL") : OkStatus();
}

Status PrepareForReading(Database& db) {
  // Records pass through the cache only once, so it just has to hold the top of the B-trees.
  return db.RunScript("PRAGMA cache_size = -512; PRAGMA temp_store = MEMORY");
}

}  // namespace exampled::storage
