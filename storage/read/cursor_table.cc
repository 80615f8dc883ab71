#include "storage/read/cursor_table.h"

#include <map>
#include <set>

#include <exampled/limits.h>

#include "base/crc32c.h"
#include "base/names.h"
#include "base/text.h"
#include "storage/read/state_table.h"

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

// Returns nullopt if the cursor has been deleted.
StatusOr<std::optional<Cursor>> FindById(Database& db, uint64_t id) {
  Rows row = db.Query("SELECT id, name, progress, checksum FROM cursors WHERE id = ?", id);
  if (row.Next()) return CursorFromRow(row);
  RETURN_IF_ERROR(row.status());
  return std::nullopt;
}

std::optional<LargeState> LargeStateOf(const Cursor& cursor) {
  if (!cursor.saved().has_large_state()) return std::nullopt;
  const stored::Cursor::LargeState& state = cursor.saved().large_state();
  return LargeState{cursor.id(), state.id(), state.bytes()};
}

bool HasState(const wire::CommitCursor& commit) {
  return commit.has_state() || commit.uploaded_state() != 0;
}

Status CommitLoader(Database& db, const Collection& collection,
                    const wire::LoaderPosition& position, const ResolvedToken& holder, int64_t now,
                    Cursor& cursor) {
  std::optional<ResumePoint> to;
  if (!position.token().empty()) {
    ASSIGN_OR_RETURN(const ResolvedToken token, ResolveToken(db, collection, position.token()));
    to = token.point;
  }
  wire::LoaderPosition known = position;
  known.DiscardUnknownFields();
  return cursor.CommitLoader(holder.point, known, to, now);
}

}  // namespace

StatusOr<Scan> CursorTable::Peek(Indexes& indexes, const wire::Selection& selection, int64_t owner,
                                 int64_t now) {
  ASSIGN_OR_RETURN(Cursor cursor, Find(db_, collection_, selection.cursor(), owner));
  ASSIGN_OR_RETURN(Scan scan, cursor.Open(db_, collection_, indexes, selection, now));
  scan.point.lease.reset();
  return scan;
}

StatusOr<Scan> CursorTable::Open(Indexes& indexes, const wire::Selection& selection, int64_t owner,
                                 int64_t now, bool with_state) {
  ASSIGN_OR_RETURN(Cursor cursor, Find(db_, collection_, selection.cursor(), owner));
  ASSIGN_OR_RETURN(Scan scan, cursor.Open(db_, collection_, indexes, selection, now));
  const bool only_looks = selection.loader_access() == wire::Selection::LOADER_LOOK;
  if (cursor.id() != 0) {
    if (with_state && cursor.saved().has_state()) {
      ASSIGN_OR_RETURN(scan.cursor_state, StateTable(db_, collection_).Load(cursor));
    }
    if (with_state) scan.large_state = LargeStateOf(cursor);
    if (!only_looks) RETURN_IF_ERROR(Update(db_, cursor));
    return scan;
  }
  if (only_looks) return scan;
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

StatusOr<uint64_t> CursorTable::StateBytes(std::string_view name, int64_t owner) {
  ASSIGN_OR_RETURN(const Cursor cursor, Find(db_, collection_, name, owner));
  return StateTable(db_, collection_).Size(cursor);
}

StatusOr<Scan> CursorTable::Resume(const wire::Selection& selection, int64_t owner) {
  ASSIGN_OR_RETURN(const Cursor cursor, Get(db_, collection_, selection.cursor(), owner));
  ASSIGN_OR_RETURN(const ResolvedToken token, ResolveToken(db_, collection_, selection.after()));
  return cursor.Resume(collection_, token);
}

Status CursorTable::CheckLease(const ResumePoint& point) {
  ASSIGN_OR_RETURN(const std::optional<Cursor> cursor, FindById(db_, point.lease->cursor));
  if (!cursor) return Aborted("this reader is fenced out: its cursor has been deleted");
  return cursor->CheckLease(point);
}

Status CursorTable::Upload(const wire::UploadState& request, int64_t owner,
                           const CollectionLimits& limits, int64_t age,
                           const Status& space_status) {
  ASSIGN_OR_RETURN(Cursor cursor, Get(db_, collection_, request.cursor(), owner));
  ASSIGN_OR_RETURN(const ResolvedToken token, ResolveToken(db_, collection_, request.token()));
  RETURN_IF_ERROR(cursor.CheckLease(token.point));
  RETURN_IF_ERROR(StateTable(db_, collection_)
                      .Upload(cursor, owner, token.point.lease->reader, request.part(), limits, age,
                              space_status));
  return Update(db_, cursor);
}

StatusOr<std::string> CursorTable::ReadStatePart(const LargeState& state, uint64_t offset) {
  ASSIGN_OR_RETURN(const std::optional<Cursor> cursor, FindById(db_, state.cursor));
  if (!cursor || cursor->saved().large_state().id() != state.id)
    return Unavailable("the cursor's state was replaced while it was being read");
  return StateTable(db_, collection_).LoadPart(*cursor, offset);
}

Status CommitCursors(Database& db, std::span<const wire::CommitCursor* const> commits,
                     int64_t owner, int64_t now, const CollectionLimits& limits) {
  if (commits.empty() || commits.size() > kMaxShards)
    return InvalidArgument("a commit moves from 1 to {} cursors", Commas(kMaxShards));
  // The cursors are moved in memory first, so that a refusal of any changes none.
  std::map<int64_t, Cursor> moved;
  std::set<std::pair<int64_t, uint32_t>> shards;
  std::optional<std::pair<Collection, Cursor*>> first;
  for (const wire::CommitCursor* commit : commits) {
    if (commit->tokens().empty()) return InvalidArgument("a commit needs at least one token");
    if (first && HasState(*commit))
      return InvalidArgument("of several cursors that are committed, only the first has a state");
    ASSIGN_OR_RETURN(const Collection collection, GetCollection(db, commit->collection()));
    ASSIGN_OR_RETURN(const Cursor stored, Get(db, collection, commit->cursor(), owner));
    Cursor& cursor = moved.try_emplace(stored.id(), stored).first->second;
    if (!first) first.emplace(collection, &cursor);
    cursor.set_mix_credit(commit->mix_credit());
    for (const std::string& text : commit->tokens()) {
      ASSIGN_OR_RETURN(const ResolvedToken token, ResolveToken(db, collection, text));
      if (!HasState(*commits.front()) && cursor.Finished(token.point)) continue;
      RETURN_IF_ERROR(
          commit->has_loader_position()
              ? CommitLoader(db, collection, commit->loader_position(), token, now, cursor)
              : cursor.Commit(collection, token, now));
      if (!shards.emplace(cursor.id(), token.point.shard.index).second)
        return InvalidArgument("the commit has two tokens of shard {}", token.point.shard.index);
    }
  }
  RETURN_IF_ERROR(
      StateTable(db, first->first).Commit(*first->second, owner, *commits.front(), limits));
  for (const auto& [id, cursor] : moved) RETURN_IF_ERROR(Update(db, cursor));
  return OkStatus();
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
  RETURN_IF_ERROR(StateTable(db_, collection_).Drop(id).status());
  return db_.Run("DELETE FROM cursors WHERE id = ?", id);
}

StatusOr<bool> CursorTable::DropStateAndFence() {
  bool had_states = false;
  Rows row = db_.Query("SELECT id, name, progress, checksum FROM cursors WHERE collection = ?",
                       collection_.id);
  while (row.Next()) {
    ASSIGN_OR_RETURN(const bool had_state, StateTable(db_, collection_).Drop(row.Int(0)));
    had_states |= had_state;
    // A damaged cursor needs no fence, because nobody can use it.
    StatusOr<Cursor> cursor = CursorFromRow(row);
    if (!cursor.ok()) continue;
    cursor->DropStateAndFence();
    RETURN_IF_ERROR(Update(db_, *cursor));
  }
  RETURN_IF_ERROR(row.status());
  return had_states;
}

StatusOr<std::vector<LargeState>> CursorTable::Verify(
    absl::FunctionRef<void(int64_t id, const Status& damage)> tell) {
  std::vector<LargeState> large;
  Rows row = db_.Query(
      "SELECT id, name, progress, checksum FROM cursors WHERE collection = ? ORDER BY name",
      collection_.id);
  while (row.Next()) {
    const StatusOr<Cursor> cursor = CursorFromRow(row);
    const Status status =
        cursor.ok() ? StateTable(db_, collection_).Verify(*cursor) : cursor.status();
    if (!absl::IsDataLoss(status)) RETURN_IF_ERROR(status);
    if (!status.ok()) tell(row.Int(0), status);
    if (const auto state = cursor.ok() ? LargeStateOf(*cursor) : std::nullopt)
      large.push_back(*state);
  }
  RETURN_IF_ERROR(row.status());
  return large;
}

Status CursorTable::List(std::optional<int64_t> owner, wire::CursorList& list) {
  Rows row = db_.Query(
      "SELECT id, name, progress, checksum, owner FROM cursors WHERE collection = ? ORDER BY name, "
      "owner",
      collection_.id);
  while (row.Next()) {
    if (owner && *owner != row.Int(4)) continue;
    ASSIGN_OR_RETURN(const Cursor cursor, CursorFromRow(row));
    ASSIGN_OR_RETURN(const uint64_t state_bytes, StateTable(db_, collection_).Size(cursor));
    wire::CursorInfo& info = *list.add_cursors();
    info.set_name(std::string(row.Bytes(1)));
    info.set_owner_uid(static_cast<uint32_t>(row.Int(4)));
    *info.mutable_options() = cursor.saved().options();
    info.set_shards(cursor.saved().shards_size());
    info.set_behind(cursor.Behind(collection_));
    info.set_state_bytes(state_bytes);
    info.set_committed_unix_ms(cursor.saved().committed_unix_ms());
    info.set_finished_unix_ms(cursor.saved().finished_unix_ms());
    info.set_consumed(cursor.saved().consumed());
  }
  return row.status();
}

}  // namespace exampled::storage
