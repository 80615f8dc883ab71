#include "storage/read/cursor_table.h"

#include <set>

#include <exampled/limits.h>

#include "base/crc32c.h"
#include "base/names.h"
#include "base/text.h"
#include "storage/read/cursor.h"
#include "storage/sqlite/checked_blob.h"
#include "storage/sqlite/format.h"

namespace exampled::storage {
namespace {

// Converts a row whose first columns are id, name, progress and checksum.
StatusOr<Cursor> CursorFromRow(const Rows& row) {
  const std::string_view progress = row.Bytes(2);
  stored::Cursor saved;
  if (Crc32c(progress) != row.Int(3) ||
      !saved.ParseFromArray(progress.data(), static_cast<int>(progress.size())) ||
      (!saved.spec().empty() && !ReadSpec::Decode(saved.spec()))) {
    return DataLoss("the store is damaged: cursor {} fails its checksum", Quote(row.Bytes(1)));
  }
  return Cursor(row.Int(0), std::string(row.Bytes(1)), std::move(saved));
}

// Loads the cursor, or returns a new one with id 0 if there is none of that name.
StatusOr<Cursor> Find(Database& db, const Collection& collection, std::string_view name,
                      int64_t owner) {
  RETURN_IF_ERROR(CheckName("cursor", name));
  Rows row = db.Query(
      "SELECT id, name, progress, checksum FROM cursors WHERE collection = ? AND owner = ? AND "
      "name = ?",
      collection.id, owner, Text{name});
  if (row.Next()) return CursorFromRow(row);
  RETURN_IF_ERROR(row.status());
  return Cursor(0, std::string(name), {});
}

Status NoCursor(const Collection& collection, std::string_view name) {
  return NotFound("you have no cursor {} in collection {}", Quote(name), Quote(collection.name));
}

StatusOr<Cursor> Get(Database& db, const Collection& collection, std::string_view name,
                     int64_t owner) {
  ASSIGN_OR_RETURN(Cursor cursor, Find(db, collection, name, owner));
  if (cursor.id() == 0) return NoCursor(collection, name);
  return cursor;
}

Status Update(Database& db, const Cursor& cursor) {
  const std::string progress = cursor.saved().SerializeAsString();
  return db.Run("UPDATE cursors SET progress = ?, checksum = ? WHERE id = ?", progress,
                Crc32c(progress), cursor.id());
}

// Moves `blob` to the cursor's state. Returns false if the cursor has none.
StatusOr<bool> SeekState(Database& db, int64_t cursor, BlobReader& blob) {
  ASSIGN_OR_RETURN(const int64_t found,
                   db.Number(0, "SELECT 1 FROM cursor_states WHERE id = ?", cursor));
  if (found != 0) RETURN_IF_ERROR(blob.Seek(cursor));
  return found != 0;
}

// Applies UnpackBlob or VerifyBlob to the state of a cursor that has one.
template <typename Result>
Result ReadState(Database& db, const Cursor& cursor,
                 Result (*read)(BlobReader&, std::string_view)) {
  const std::string what = "the state of cursor " + Quote(cursor.name());
  BlobReader blob(db, "cursor_states");
  ASSIGN_OR_RETURN(const bool found, SeekState(db, cursor.id(), blob));
  if (!found) return DataLoss("the store is damaged: {} is missing", what);
  return read(blob, what);
}

}  // namespace

StatusOr<Scan> CursorTable::Peek(const wire::Selection& selection, int64_t owner, int64_t now) {
  ASSIGN_OR_RETURN(Cursor cursor, Find(db_, collection_, selection.cursor(), owner));
  ASSIGN_OR_RETURN(Scan scan, cursor.Open(db_, collection_, selection, now));
  scan.point.lease.reset();
  return scan;
}

StatusOr<Scan> CursorTable::Open(const wire::Selection& selection, int64_t owner, int64_t now) {
  ASSIGN_OR_RETURN(Cursor cursor, Find(db_, collection_, selection.cursor(), owner));
  ASSIGN_OR_RETURN(Scan scan, cursor.Open(db_, collection_, selection, now));
  if (cursor.id() != 0) {
    if (cursor.saved().has_state()) {
      ASSIGN_OR_RETURN(scan.cursor_state, ReadState(db_, cursor, UnpackBlob));
    }
    RETURN_IF_ERROR(Update(db_, cursor));
    return scan;
  }
  ASSIGN_OR_RETURN(const int64_t cursors,
                   db_.Number(0, "SELECT count(*) FROM cursors WHERE collection = ? AND owner = ?",
                              collection_.id, owner));
  if (cursors >= kMaxCursors) {
    return FailedPrecondition(
        "you have {} cursors in this collection, which is the limit; delete some", cursors);
  }
  const std::string progress = cursor.saved().SerializeAsString();
  RETURN_IF_ERROR(db_.Run("INSERT INTO cursors VALUES (NULL, ?, ?, ?, ?, ?)", collection_.id, owner,
                          Text{selection.cursor()}, progress, Crc32c(progress)));
  scan.point.lease->cursor = db_.inserted_row();
  return scan;
}

StatusOr<size_t> CursorTable::StateBytes(std::string_view name, int64_t owner) {
  return db_.Number(0,
                    "SELECT length(data) FROM cursors JOIN cursor_states USING (id) WHERE "
                    "collection = ? AND owner = ? AND name = ?",
                    collection_.id, owner, Text{name});
}

StatusOr<Scan> CursorTable::Resume(const wire::Selection& selection, int64_t owner) {
  ASSIGN_OR_RETURN(const Cursor cursor, Get(db_, collection_, selection.cursor(), owner));
  ASSIGN_OR_RETURN(const ResolvedToken token, ResolveToken(db_, collection_, selection.after()));
  return cursor.Resume(collection_, token);
}

Status CursorTable::CheckLease(const ResumePoint& point) {
  Rows row = db_.Query("SELECT id, name, progress, checksum FROM cursors WHERE id = ?",
                       point.lease->cursor);
  if (!row.Next()) {
    RETURN_IF_ERROR(row.status());
    return Aborted("this reader is fenced out: its cursor has been deleted");
  }
  ASSIGN_OR_RETURN(const Cursor cursor, CursorFromRow(row));
  return cursor.CheckLease(point);
}

Status CursorTable::Commit(const wire::CommitCursor& request, int64_t owner, int64_t now,
                           uint64_t state_quota) {
  if (request.tokens().empty()) return InvalidArgument("a commit needs at least one token");
  RETURN_IF_ERROR(CheckStateSize(request.state().size()));
  ASSIGN_OR_RETURN(Cursor cursor, Get(db_, collection_, request.cursor(), owner));
  std::set<uint32_t> shards;
  for (const std::string& text : request.tokens()) {
    ASSIGN_OR_RETURN(const ResolvedToken token, ResolveToken(db_, collection_, text));
    if (!request.has_state() && cursor.Finished(token.point)) continue;
    RETURN_IF_ERROR(cursor.Commit(collection_, token, now));
    if (!shards.insert(token.point.shard.index).second) {
      return InvalidArgument("the commit has two tokens of shard {}", token.point.shard.index);
    }
  }
  if (request.has_state()) {
    cursor.NoteState();
    RETURN_IF_ERROR(SaveState(cursor.id(), owner, request.state(), state_quota));
  }
  return Update(db_, cursor);
}

Status CursorTable::SaveState(int64_t cursor, int64_t owner, std::string_view state,
                              uint64_t quota) {
  const size_t row_bytes = PaddedSize(state.size());
  ASSIGN_OR_RETURN(const uint64_t before,
                   db_.Number(0, "SELECT length(data) FROM cursor_states WHERE id = ?", cursor));
  // A state that does not grow is always accepted, so lowering the quota stops no trainer.
  if (row_bytes > before) {
    ASSIGN_OR_RETURN(
        const uint64_t others,
        db_.Number(0,
                   "SELECT sum(length(data)) FROM cursors JOIN cursor_states USING (id) WHERE "
                   "collection = ? AND owner = ? AND id != ?",
                   collection_.id, owner, cursor));
    if (others + state.size() > quota) {
      return ResourceExhausted(
          "your cursors' states in collection {} would take {}, and max_total_state_bytes allows "
          "{}; delete a cursor, or raise that setting",
          Quote(collection_.name), ByteSize(others + state.size()), ByteSize(quota));
    }
  }
  RETURN_IF_ERROR(db_.Run("DELETE FROM garbage WHERE kind = 'state' AND key = ?", cursor));
  // Deleting first lets the new state take the old one's pages, so this needs no room on a full
  // disk.
  RETURN_IF_ERROR(db_.Run("DELETE FROM cursor_states WHERE id = ?", cursor));
  RETURN_IF_ERROR(db_.Run("INSERT INTO cursor_states VALUES (?, zeroblob(?))", cursor, row_bytes));
  return FillBlob(db_, "cursor_states", cursor, state);
}

Status CursorTable::Delete(std::string_view name, int64_t owner) {
  // Only the id is read, so that a damaged cursor can be deleted too.
  ASSIGN_OR_RETURN(
      const int64_t id,
      db_.Number(0, "SELECT id FROM cursors WHERE collection = ? AND owner = ? AND name = ?",
                 collection_.id, owner, Text{name}));
  return id == 0 ? NoCursor(collection_, name) : Delete(id);
}

Status CursorTable::Delete(int64_t id) {
  RETURN_IF_ERROR(db_.Run("DELETE FROM cursor_states WHERE id = ?", id));
  return db_.Run("DELETE FROM cursors WHERE id = ?", id);
}

StatusOr<bool> CursorTable::DropStateAndFence() {
  RETURN_IF_ERROR(
      db_.Run("INSERT OR IGNORE INTO garbage SELECT 'state', id FROM cursors JOIN cursor_states "
              "USING (id) WHERE collection = ?",
              collection_.id));
  const bool had_states = db_.changes() != 0;
  Rows row = db_.Query("SELECT id, name, progress, checksum FROM cursors WHERE collection = ?",
                       collection_.id);
  while (row.Next()) {
    // A damaged cursor needs no fence, because nobody can use it.
    StatusOr<Cursor> cursor = CursorFromRow(row);
    if (!cursor.ok()) continue;
    cursor->DropStateAndFence();
    RETURN_IF_ERROR(Update(db_, *cursor));
  }
  RETURN_IF_ERROR(row.status());
  return had_states;
}

Status CursorTable::Verify(absl::FunctionRef<void(int64_t id, const Status& damage)> tell) {
  Rows row = db_.Query(
      "SELECT id, name, progress, checksum FROM cursors WHERE collection = ? ORDER BY name",
      collection_.id);
  while (row.Next()) {
    const StatusOr<Cursor> cursor = CursorFromRow(row);
    const bool has_state = cursor.ok() && cursor->saved().has_state();
    const Status status = has_state ? ReadState(db_, *cursor, VerifyBlob) : cursor.status();
    if (!absl::IsDataLoss(status)) RETURN_IF_ERROR(status);
    if (!status.ok()) tell(row.Int(0), status);
  }
  return row.status();
}

Status CursorTable::List(std::optional<int64_t> owner, wire::CursorList& list) {
  BlobReader blob(db_, "cursor_states");
  Rows row = db_.Query(
      "SELECT id, name, progress, checksum, owner FROM cursors WHERE collection = ? ORDER BY name, "
      "owner",
      collection_.id);
  while (row.Next()) {
    if (owner && *owner != row.Int(4)) continue;
    ASSIGN_OR_RETURN(const Cursor cursor, CursorFromRow(row));
    ASSIGN_OR_RETURN(const bool has_state,
                     cursor.saved().has_state() ? SeekState(db_, cursor.id(), blob) : false);
    ASSIGN_OR_RETURN(const size_t state_bytes, has_state ? PackedBlobSize(blob) : 0);
    wire::CursorInfo& info = *list.add_cursors();
    info.set_name(std::string(row.Bytes(1)));
    info.set_owner_uid(static_cast<uint32_t>(row.Int(4)));
    *info.mutable_options() = cursor.saved().options();
    info.set_shards(cursor.saved().shards_size());
    info.set_behind(cursor.Behind(collection_));
    info.set_state_bytes(state_bytes);
    info.set_committed_unix_ms(cursor.saved().committed_unix_ms());
  }
  return row.status();
}

}  // namespace exampled::storage
