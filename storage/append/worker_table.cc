#include "storage/append/worker_table.h"

#include "storage/append/appender.h"
#include "storage/maintenance/removal.h"
#include "storage/sqlite/checked_blob.h"
#include "storage/sqlite/format.h"

namespace exampled::storage {

StatusOr<std::optional<std::string>> WorkerTable::LastToken(const WorkerKey& key) {
  const CheckedOverflow checked(db_);
  Rows row = db_.Query(
      "SELECT token FROM worker_positions WHERE name = ? AND population = ? AND task = ? AND "
      "collection = ?",
      Text{key.name}, Text{key.population}, Text{key.task}, Text{key.collection});
  if (row.Next()) return std::string(row.Bytes(0));
  RETURN_IF_ERROR(row.status());
  return std::nullopt;
}

Status WorkerTable::SetLastToken(const WorkerKey& key, std::string_view token) {
  return db_.Run("INSERT OR REPLACE INTO worker_positions VALUES (?, ?, ?, ?, ?)", Text{key.name},
                 Text{key.population}, Text{key.task}, Text{key.collection}, token);
}

Status WorkerTable::Reset(std::string_view name) {
  return db_.Run("DELETE FROM worker_positions WHERE name = ?", Text{name});
}

StatusOr<std::string> WorkerTable::LastRun(std::string_view name) {
  const CheckedOverflow checked(db_);
  Rows row = db_.Query("SELECT report FROM worker_runs WHERE name = ?", Text{name});
  if (row.Next()) return std::string(row.Bytes(0));
  RETURN_IF_ERROR(row.status());
  return "";
}

Status WorkerTable::SetLastRun(std::string_view name, std::string_view report) {
  return db_.Run("INSERT OR REPLACE INTO worker_runs VALUES (?, ?)", Text{name}, report);
}

StatusOr<std::optional<int64_t>> WorkerTable::ErasedAt(std::string_view collection) {
  Rows row = db_.Query("SELECT time FROM erasures WHERE collection = ?", Text{collection});
  if (row.Next()) return row.Int(0);
  RETURN_IF_ERROR(row.status());
  return std::nullopt;
}

Status WorkerTable::Stage(std::string_view collection, uint64_t part, std::string_view bytes) {
  RETURN_IF_ERROR(appender_.space_status());
  ASSIGN_OR_RETURN(const Collection found, GetCollection(db_, collection));
  RETURN_IF_ERROR(
      db_.Run("DELETE FROM garbage WHERE kind = 'part' AND key = ?", Key(found.id, part)));
  return SaveBlob(db_, "staged", Key(found.id, part), 0, bytes);
}

StatusOr<bool> WorkerTable::DropStaged(std::string_view collection) {
  ASSIGN_OR_RETURN(const std::optional<Collection> found, FindCollection(db_, collection));
  if (!found) return false;
  RETURN_IF_ERROR(db_.Run(
      "INSERT OR IGNORE INTO garbage SELECT 'part', id FROM staged WHERE id BETWEEN ? AND ?",
      Key(found->id, 0), Key(found->id, kPositionLimit)));
  return db_.changes() != 0;
}

Status WorkerTable::Replace(std::string_view collection, uint64_t parts,
                            absl::FunctionRef<Status(std::string_view)> append) {
  RETURN_IF_ERROR(appender_.Flush());
  ASSIGN_OR_RETURN(Collection found, GetCollection(db_, collection));
  ASSIGN_OR_RETURN(const uint64_t staged,
                   db_.Number(0,
                              "SELECT count(*) FROM staged WHERE id BETWEEN ? AND ? AND id NOT IN "
                              "(SELECT key FROM garbage WHERE kind = 'part')",
                              Key(found.id, 0), Key(found.id, kPositionLimit)));
  if (staged != parts) return Aborted("the collection was erased or deleted during the run");
  if (parts != 0) RETURN_IF_ERROR(appender_.space_status());
  RETURN_IF_ERROR(Clear(db_, found));
  for (uint64_t part = 0; part < parts; ++part) {
    StatusOr<std::string> bytes;
    {
      BlobReader blob(db_, "staged");
      RETURN_IF_ERROR(blob.Seek(Key(found.id, part)));
      bytes = UnpackBlob(blob, "a worker's output");
    }
    // The part is deleted before it is appended, so that its records can reuse its pages.
    RETURN_IF_ERROR(db_.Run("DELETE FROM staged WHERE id = ?", Key(found.id, part)));
    RETURN_IF_ERROR(db_.FailOn(bytes.ok() ? append(*bytes) : bytes.status()));
  }
  return OkStatus();
}

}  // namespace exampled::storage
