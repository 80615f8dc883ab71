#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include <exampled/limits.h>

#include "base/bytes.h"
#include "base/names.h"
#include "base/text.h"
#include "storage/chunk/chunk_reader.h"
#include "storage/chunk/raw_chunks.h"
#include "storage/chunk/seal.h"
#include "storage/collection/schemas.h"
#include "storage/collection/token_quota.h"
#include "storage/index/feature_index.h"
#include "storage/maintenance/offline.h"
#include "storage/maintenance/removal.h"
#include "storage/read/cursor_table.h"
#include "storage/read/state_table.h"
#include "storage/sqlite/file_pages.h"
#include "storage/sqlite/folder.h"
#include "storage/sqlite/format.h"
#include "storage/sqlite/page_checksum.h"
#include "storage/sqlite/store_file.h"
#include "storage/sqlite/wal_check.h"

namespace exampled::storage {
namespace {

// A table that is copied row by row. The other tables are rebuilt from the records.
struct CopiedTable {
  const char* name;
  // The ORDER BY clause that reads it backwards.
  const char* backwards;
  int64_t first_format = 1;
};
constexpr CopiedTable kCopiedTables[] = {
    {"tails", "id DESC", 2},
    {"collections", "id DESC"},
    {"former_identities", "identity DESC"},
    {"timeline", "id DESC"},
    {"arrivals", "id DESC"},
    {"tokens", "collection DESC, token DESC"},
    {"markers", "collection DESC, resume_at DESC, token DESC"},
    {"retired_tokens", "collection DESC, resume_at DESC, token DESC"},
    {"sources", "collection DESC, owner DESC, name DESC"},
    {"schemas", "rowid DESC"},
    {"cursors", "id DESC"},
    {"cursor_states", "id DESC"},
    {"worker_positions", "rowid DESC"},
    {"worker_runs", "rowid DESC"},
    {"erasures", "rowid DESC"},
    {"garbage", "kind DESC, key DESC", 2},
    {"token_runs", "collection DESC", 2},
    {"token_blocks", "id DESC", 2},
    {"state_parts", "id DESC", 2},
    {"feature_indexes", "id DESC", 2},
    {"index_values", "id DESC", 2},
    {"index_segments", "id DESC", 2},
    {"removals", "id DESC", 2},
    {"replacements", "id DESC", 2},
    {"priorities", "rowid DESC", 2},
};

// The copying of all that can be read from a damaged database into a fresh one. Damage must not end
// the work, so the old database is read outside any transaction.
class Salvage {
 public:
  Salvage(Database& old, int64_t old_format, Database& fresh)
      : old_(old), old_format_(old_format), fresh_(fresh) {}

  StatusOr<std::vector<std::string>> Run() {
    Transaction transaction(fresh_, Database::Access::kWrite);
    for (const CopiedTable& table : kCopiedTables) {
      if (table.first_format <= old_format_)
        RETURN_IF_ERROR(CopyTable(table.name, table.backwards));
    }
    RETURN_IF_ERROR(DropOrphans());
    ASSIGN_OR_RETURN(const std::vector<Collection> rows, AllCollectionRows(fresh_));
    RETURN_IF_ERROR(transaction.Commit());
    for (Collection collection : rows) {
      const uint64_t version = collection.version();
      RETURN_IF_ERROR(RecoverTail(collection));
      RETURN_IF_ERROR(CopyRecords(collection));
      RETURN_IF_ERROR(DropUnsoundIndexes(collection, collection.version() != version));
      RETURN_IF_ERROR(RepairMetadata(collection));
    }
    return dropped_;
  }

 private:
  // Copies the table's rows from each end, as far as the damage.
  Status CopyTable(const std::string& table, const std::string& backwards) {
    std::optional<CheckedOverflow> checked;
    if (!HasOwnChecksums(table)) checked.emplace(old_);
    Status forwards =
        old_.CopyRows(fmt::format("SELECT * FROM {} NOT INDEXED", table), fresh_, table);
    if (!absl::IsDataLoss(forwards)) return forwards;
    damaged_tables_.insert(table);
    if (table == "collections") return RecoverCollections();
    old_.CopyRows(fmt::format("SELECT * FROM {} NOT INDEXED ORDER BY {}", table, backwards), fresh_,
                  table)
        .IgnoreError();
    dropped_.push_back("some rows of table " + table);
    return OkStatus();
  }

  // Gives the rows of a lost collection to a deleted collection with its id, so that they are
  // purged in the usual way. Otherwise the next new collection with that id would inherit them.
  Status DropOrphans() {
    // A token index that lacks a part could bring back what it has deleted, so it is made anew.
    if (damaged_tables_.contains("token_runs") || damaged_tables_.contains("token_blocks"))
      RETURN_IF_ERROR(fresh_.RunScript("DELETE FROM token_runs; DELETE FROM token_blocks"));
    // The same goes for the indexes of features.
    constexpr std::array kIndexTables = {"feature_indexes", "index_values", "index_segments",
                                         "removals"};
    if (std::ranges::any_of(kIndexTables,
                            [&](auto* each) { return damaged_tables_.contains(each); })) {
      for (const char* table : kIndexTables)
        RETURN_IF_ERROR(fresh_.RunScript(fmt::format("DELETE FROM {}", table)));
    }
    RETURN_IF_ERROR(fresh_.Run(
        "INSERT OR IGNORE INTO collections (id, identity, salt) SELECT collection, 0, 0 FROM "
        "(SELECT collection FROM tokens UNION SELECT collection FROM cursors UNION "
        "SELECT id >> ?1 FROM token_blocks UNION SELECT id >> ?1 FROM arrivals UNION "
        "SELECT id >> ?1 FROM feature_indexes UNION SELECT id >> ?1 FROM replacements UNION "
        "SELECT collection FROM priorities)",
        kPositionBits));
    RETURN_IF_ERROR(fresh_.RunScript(
        "DELETE FROM tails WHERE id NOT IN (SELECT id FROM collections WHERE name IS NOT NULL);"
        "DELETE FROM token_runs WHERE collection NOT IN "
        "(SELECT id FROM collections WHERE name IS NOT NULL)"));
    return fresh_.Run(
        "INSERT OR IGNORE INTO garbage SELECT 'state_part', id FROM state_parts "
        "WHERE id >> ? NOT IN (SELECT id FROM cursors)",
        kStatePartBits);
  }

  // A record cannot be kept without its collection. So this accepts any damaged row that looks like
  // a collection, and corrects it from what the chunks say.
  Status RecoverCollections() {
    old_.file().set_on_damage(StoreFile::OnDamage::kAccept);
    old_.CopyRows("SELECT * FROM collections", fresh_, "collections").IgnoreError();
    old_.file().set_on_damage(StoreFile::OnDamage::kRepairBitFlip);
    ASSIGN_OR_RETURN(const std::vector<Collection> guesses, AllCollectionRows(fresh_));
    for (const Collection& guess : guesses) {
      if (CheckName("collection", guess.name).ok() && guess.id > 0 && guess.id < kCollectionLimit &&
          guess.first <= guess.next + Tail::kMaxRecords && guess.next < kPositionLimit) {
        continue;
      }
      RETURN_IF_ERROR(fresh_.Run("DELETE FROM collections WHERE id = ?", guess.id));
    }
    std::vector<Collection> traces = raw().Collections();
    RETURN_IF_ERROR(AddLoneTails(traces));
    for (const Collection& found : traces) {
      RETURN_IF_ERROR(fresh_.Run(
          "UPDATE collections SET salt = ?, next_position = max(next_position, ?) WHERE id = ?",
          found.salt, found.next, found.id));
      if (fresh_.changes() != 0) continue;
      const std::string name = fmt::format("recovered-{}", found.id);
      RETURN_IF_ERROR(
          fresh_.Run("INSERT OR REPLACE INTO collections (id, name, identity, salt, "
                     "first_position, next_position) "
                     "VALUES (?, ?, ?, ?, ?, ?)",
                     found.id, Text{name}, RandomId(), found.salt, found.first, found.next));
      dropped_.push_back("the name of a collection, whose records are now in " + Quote(name));
    }
    dropped_.emplace_back(
        "some of what table collections said; compare `examplectl list` with what you expect");
    return OkStatus();
  }

  // Adds the collections of which a tail is all that is left.
  Status AddLoneTails(std::vector<Collection>& traces) {
    Rows row = fresh_.Query("SELECT id FROM tails WHERE id NOT IN (SELECT id FROM collections)");
    while (row.Next()) {
      const int64_t id = row.Int(0);
      const Tail tail = LoadTail(fresh_, id).value_or(Tail());
      if (tail.records.empty() || std::ranges::count(traces, id, &Collection::id) != 0) continue;
      traces.push_back({.id = id,
                        .first = tail.first,
                        .next = tail.first,
                        .salt = static_cast<uint32_t>(RandomId())});
    }
    return row.status();
  }

  Status RecoverTail(Collection& row) {
    ASSIGN_OR_RETURN(const int64_t copied,
                     fresh_.Number(0, "SELECT 1 FROM tails WHERE id = ?", row.id));
    if (copied == 0 && damaged_tables_.contains("tails")) return DropTail(fresh_, row);
    Status status = AddTail(fresh_, row);
    if (!absl::IsDataLoss(status)) return status;
    dropped_.push_back(fmt::format("the newest small appends to collection {}, of at most {}",
                                   Quote(row.name), ByteSize(kPageBytes)));
    return DropTail(fresh_, row);
  }

  // Records that were removed but not yet purged are not copied. Their tokens are retired, as the
  // purge would have done.
  Status RetireUnpurged(const Collection& was, ChunkReader& chunks, Collection& collection) {
    Transaction transaction(fresh_, Database::Access::kWrite);
    const uint64_t count =
        std::min<uint64_t>(was.first - std::min(was.purged, was.first), kRememberedTokens);
    for (uint64_t position = was.first - count; position < was.first; ++position) {
      Record record;
      const Status read = chunks.Read(position, record);
      if (!absl::IsDataLoss(read)) RETURN_IF_ERROR(read);
      if (read.ok() && !record.producer_token.empty())
        RETURN_IF_ERROR(RetireToken(fresh_, collection, position + 1, record.producer_token));
    }
    return transaction.Commit();
  }

  Status CopyRecords(Collection& collection) {
    const Collection was = collection;
    Gaps gaps(old_, was);
    ChunkReader chunks(old_, was, false);
    collection.records = collection.bytes = collection.live_token_bytes = 0;
    collection.purged = collection.first;
    RETURN_IF_ERROR(SealTailWithoutRecords(fresh_, collection));
    RETURN_IF_ERROR(RetireUnpurged(was, chunks, collection));
    ChunkWriter writer(fresh_, collection, was.has_gaps());
    TokenIndex tokens(fresh_, collection);
    uint64_t kept_until = was.first;
    // The copy takes many transactions, because one would need as much room again for the WAL.
    for (uint64_t position = was.first; kept_until < was.next;) {
      Transaction transaction(fresh_, Database::Access::kWrite);
      for (int records = 0; records < 512 && position < was.next; ++records) {
        // If the gaps cannot be read, every position is tried. Erased records are not found, so
        // they stay erased.
        if ((position = gaps.SkipRemoved(position).value_or(position)) >= was.next) break;
        Record record;
        const Status read = chunks.Read(position, record);
        if (!absl::IsDataLoss(read)) RETURN_IF_ERROR(read);
        if (read.ok() || raw().Read(Key(was.id, position), record)) {
          RETURN_IF_ERROR(Keep(collection, writer, tokens, {kept_until, position}, record));
          kept_until = ++position;
        } else {
          const uint64_t end = std::max(was.sealed(), position + 1);
          position = PositionOf(std::min(raw().Next(Key(was.id, position)), Key(was.id, end)));
        }
      }
      if (position >= was.next && kept_until < was.next) {
        RETURN_IF_ERROR(
            AddGap(fresh_, collection, {std::exchange(kept_until, was.next), was.next}));
      }
      RETURN_IF_ERROR(writer.Save());
      RETURN_IF_ERROR(tokens.FlushIfLarge());
      RETURN_IF_ERROR(transaction.Commit());
      if (fresh_.wal_pages() > kCheckpointPages) RETURN_IF_ERROR(fresh_.Checkpoint(false).status());
    }
    // Tokens from format 1 were never counted, and they stay uncounted.
    collection.live_token_bytes = std::min(collection.live_token_bytes, was.live_token_bytes);
    if (collection.records < was.records) {
      dropped_.push_back(fmt::format("{} of collection {}",
                                     Plural(was.records - collection.records, "record"),
                                     Quote(was.name)));
    }
    Transaction transaction(fresh_, Database::Access::kWrite);
    RETURN_IF_ERROR(IndexOtherTokens(was.id, tokens));
    ASSIGN_OR_RETURN(
        collection.retired,
        fresh_.Number(0, "SELECT count(*) FROM retired_tokens WHERE collection = ?", was.id));
    RETURN_IF_ERROR(SaveCollection(fresh_, collection));
    return transaction.Commit();
  }

  // Unless markers and retired tokens are in the index, erased records could be appended again.
  Status IndexOtherTokens(int64_t id, TokenIndex& tokens) {
    Rows row = fresh_.Query(
        "SELECT token, resume_at, 1 FROM markers WHERE collection = ?1 UNION ALL "
        "SELECT token, resume_at, resume_at = 0 FROM retired_tokens WHERE collection = ?1",
        id);
    while (row.Next()) {
      ASSIGN_OR_RETURN(const std::optional<TokenValue> known, tokens.Find(row.Bytes(0)));
      if (known) continue;
      RETURN_IF_ERROR(
          tokens.Put(row.Bytes(0), {static_cast<uint64_t>(row.Int(1)), row.Int(2) != 0}));
      RETURN_IF_ERROR(tokens.FlushIfLarge());
    }
    RETURN_IF_ERROR(row.status());
    return tokens.Flush();
  }

  // RawChunks reads the whole file, so it is built only once something has proved unreadable.
  RawChunks& raw() { return raw_ ? *raw_ : raw_.emplace(old_); }

  Status Keep(Collection& collection, ChunkWriter& writer, TokenIndex& tokens, Range gap_before,
              const Record& record) {
    if (gap_before.size() != 0) RETURN_IF_ERROR(AddGap(fresh_, collection, gap_before));
    RETURN_IF_ERROR(writer.Add(record));
    ++collection.records;
    collection.bytes += record.example.size();
    collection.live_token_bytes += LiveTokenBytes(record.producer_token.size());
    if (record.producer_token.empty()) return OkStatus();
    return tokens.Put(record.producer_token, {.resume_at = record.position + 1});
  }

  // An index is made anew when it is next used.
  Status DropUnsoundIndexes(const Collection& collection, bool lost_records) {
    ASSIGN_OR_RETURN(const std::vector<FeatureIndex> indexes, ListIndexes(fresh_, collection));
    for (const FeatureIndex& index : indexes) {
      if (lost_records || absl::IsDataLoss(VerifyIndex(fresh_, index)))
        RETURN_IF_ERROR(DropIndex(fresh_, collection, index));
    }
    return OkStatus();
  }

  Status RepairMetadata(const Collection& collection) {
    RETURN_IF_ERROR(fresh_.Run("INSERT OR IGNORE INTO uncompacted VALUES (?, ?, ?)", collection.id,
                               collection.first, collection.next));
    // Records whose arrival times are lost take those of the next that has one.
    RETURN_IF_ERROR(
        fresh_.Run("INSERT INTO arrivals SELECT ?2, coalesce(time, ?4), coalesce(age, ?5) FROM "
                   "(SELECT min(id) AS id, min(time) AS time, min(age) AS age FROM arrivals "
                   "WHERE id BETWEEN ?1 AND ?3) WHERE coalesce(id, ?3) > ?2",
                   Key(collection.id, 0), Key(collection.id, collection.first),
                   Key(collection.id, kPositionLimit), collection.last_arrival.wall,
                   collection.last_arrival.age));
    if (absl::IsDataLoss(LoadSchema(fresh_, collection.name).status())) {
      dropped_.push_back("the schema of collection " + Quote(collection.name));
      RETURN_IF_ERROR(SaveSchema(fresh_, collection.name, ""));
    }
    // A cursor whose state is damaged is dropped whole. Resuming it without the state would skip
    // records that the trainer's weights have never seen.
    std::vector<int64_t> cursors;
    CursorTable table(fresh_, collection);
    const auto drop = [&](int64_t id, const Status& damage) {
      cursors.push_back(id);
      dropped_.push_back(
          fmt::format("a cursor of collection {} ({})", Quote(collection.name), Message(damage)));
    };
    ASSIGN_OR_RETURN(const std::vector<LargeState> large_states, table.Verify(drop));
    for (const LargeState& state : large_states) {
      Status status;
      for (uint64_t offset = 0; offset < state.bytes && status.ok(); offset += kStatePartBytes)
        status = table.ReadStatePart(state, offset).status();
      if (!absl::IsDataLoss(status)) RETURN_IF_ERROR(status);
      if (!status.ok()) drop(state.cursor, status);
    }
    for (const int64_t id : cursors) RETURN_IF_ERROR(table.Delete(id));
    return OkStatus();
  }

  Database& old_;
  int64_t old_format_;
  Database& fresh_;
  std::optional<RawChunks> raw_;
  std::set<std::string> damaged_tables_;
  std::vector<std::string> dropped_;
};

StatusOr<std::unique_ptr<Database>> OpenDamaged(const std::string& folder, std::string first_page) {
  ASSIGN_OR_RETURN(auto db, Database::Open(DatabasePath(folder), Database::Access::kWrite));
  db->file().set_on_damage(StoreFile::OnDamage::kRepairBitFlip);
  db->file().set_first_page(std::move(first_page));
  // Lets SQLite read a file that is shorter than its header says.
  RETURN_IF_ERROR(db->RunScript("PRAGMA writable_schema = ON; PRAGMA cell_size_check = ON"));
  return db;
}

// Creates an empty store at the draft's path.
StatusOr<std::unique_ptr<Database>> NewDraft(const std::string& folder) {
  RemoveDraft(folder);
  ASSIGN_OR_RETURN(auto draft, Database::Open(DraftPath(folder), Database::Access::kWrite));
  RETURN_IF_ERROR(Initialize(*draft));
  RETURN_IF_ERROR(draft->Checkpoint(true).status());
  return draft;
}

// The first page lists the tables, which start on the same pages in every store, and a later
// format only adds tables and columns. So a new store's first page can stand in for a lost one.
StatusOr<std::unique_ptr<Database>> OpenWithStandInPage(const std::string& folder) {
  constexpr size_t kPageCountOffset = 28;
  ASSIGN_OR_RETURN(const auto empty, NewDraft(folder));
  std::string page;
  ReadPage(*empty, 1, page);
  Put(uint32_t{0}, &page[kPageCountOffset]);
  SetPageChecksum(page, 0);
  return OpenDamaged(folder, std::move(page));
}

// Opens the damaged store as `old`, and returns its format.
StatusOr<int64_t> OpenOld(const std::string& folder, std::unique_ptr<Database>& old) {
  ASSIGN_OR_RETURN(old, OpenDamaged(folder, ""));
  StatusOr<int64_t> format = CheckVersion(*old);
  // A file that has chunks is a store, even if its version cannot be read.
  if (format.ok() || RawChunks(*old).Collections().empty()) return format;
  old.reset();
  ASSIGN_OR_RETURN(old, OpenWithStandInPage(folder));
  format = CheckVersion(*old);
  if (absl::IsDataLoss(format.status())) return std::ssize(Migrations());
  return format;
}

StatusOr<std::vector<std::string>> MakeDraft(const std::string& folder) {
  std::error_code error;
  const uint64_t bytes = std::filesystem::file_size(DatabasePath(folder), error);
  if (error) return NotFound("there is no store there");
  if (bytes < kPageBytes) return DataLoss("nothing is left of it; remove it, or restore a backup");
  const Status log = CheckWal(DatabasePath(folder));
  if (!absl::IsDataLoss(log)) RETURN_IF_ERROR(log);
  std::unique_ptr<Database> old;
  ASSIGN_OR_RETURN(const int64_t format, OpenOld(folder, old));
  if (format > std::ssize(Migrations())) {
    return FailedPrecondition("it is in format {}; repair it with the release that wrote it",
                              format);
  }
  ASSIGN_OR_RETURN(const auto fresh, NewDraft(folder));
  RETURN_IF_ERROR(old->Checkpoint(true).status());
  ASSIGN_OR_RETURN(std::vector<std::string> dropped, Salvage(*old, format, *fresh).Run());
  if (!log.ok()) {
    dropped.emplace_back(
        "the newest changes, from the damage in the log on; tokens from past that point will be "
        "refused");
  }
  RETURN_IF_ERROR(fresh->Checkpoint(true).status());
  return dropped;
}

}  // namespace

StatusOr<std::vector<std::string>> Repair(const std::string& folder) {
  ASSIGN_OR_RETURN(const Descriptor lock, LockFolder(folder));
  StatusOr<std::vector<std::string>> dropped = MakeDraft(folder);
  const Status status = dropped.ok() ? AdoptDraft(folder) : dropped.status();
  RemoveDraft(folder);
  RETURN_IF_ERROR(Annotate(status, "cannot repair " + Printable(DatabasePath(folder))));
  return dropped;
}

}  // namespace exampled::storage
