#include "exampled/proto/protocol.pb.h"
#include "proto/names.h"
#include "storage/appender.h"
#include "storage/cursor_table.h"
#include "storage/deletion.h"
#include "storage/removal.h"
#include "storage/schemas.h"
#include "storage/sources.h"
#include "storage/store.h"

namespace exampled::storage {
namespace {

// The collection with this transaction's earlier appends in it.
StatusOr<Collection> Current(Database& db, Appender& appender, std::string_view name) {
  RETURN_IF_ERROR(appender.Flush());
  return GetCollection(db, name);
}

Status NoteErasure(Database& db, std::string_view collection, Now now) {
  // Never the same twice: a worker's run finds out about an erasure by the change.
  return db.Run(
      "INSERT INTO erasures VALUES (?1, ?2) ON CONFLICT DO UPDATE SET time = max(time + 1, ?2)",
      Text{collection}, now.wall);
}

}  // namespace

Status Writer::Append(const wire::Append& request, std::span<const RecordView> records, Owner owner,
                      ExampleCheck check, wire::Appended& result) {
  return appender_.Append(request, records, owner, check, result);
}

Status Writer::ClaimSource(const wire::ClaimSource& request, Owner owner,
                           wire::SourceClaimed& result) {
  RETURN_IF_ERROR(CheckName("collection", request.collection()));
  ASSIGN_OR_RETURN(Source source, Source::Load(db_, appender_.sources(), request.collection(),
                                               owner, request.name()));
  return source.Claim(db_, now_.age, result);
}

Status Writer::Create(std::string_view collection) {
  ASSIGN_OR_RETURN(const std::optional<Collection> found, FindCollection(db_, collection));
  return found ? OkStatus() : CreateCollection(db_, collection).status();
}

Status Writer::Advance(Scan& scan, RecordVisitor visit) {
  RETURN_IF_ERROR(appender_.Flush());
  return Walk(db_, scan, &visit).status();
}

Status Writer::SetSchema(std::string_view collection, std::string_view schema) {
  RETURN_IF_ERROR(Current(db_, appender_, collection).status());
  return SaveSchema(db_, collection, schema);
}

StatusOr<uint64_t> Writer::SchemaId(std::string_view collection) {
  return appender_.SchemaId(collection);
}

StatusOr<std::string> Writer::Schema(std::string_view collection) {
  return LoadSchema(db_, collection);
}

StatusOr<Scan> Writer::OpenCursor(std::string_view collection, const wire::Selection& selection,
                                  Owner owner) {
  ASSIGN_OR_RETURN(const Collection current, Current(db_, appender_, collection));
  ASSIGN_OR_RETURN(Scan scan, CursorTable(db_, current).Open(selection, owner, now_.wall));
  RETURN_IF_ERROR(Estimate(db_, current, scan));
  return scan;
}

Status Writer::CommitCursor(const wire::CommitCursor& request, Owner owner) {
  ASSIGN_OR_RETURN(const Collection current, Current(db_, appender_, request.collection()));
  return CursorTable(db_, current).Commit(request, owner, now_.wall);
}

Status Writer::DeleteCursor(const wire::DeleteCursor& request, Owner owner) {
  ASSIGN_OR_RETURN(const Collection current, Current(db_, appender_, request.collection()));
  return CursorTable(db_, current).Delete(request.cursor(), owner);
}

StatusOr<uint64_t> Writer::DeleteCollection(std::string_view collection) {
  ASSIGN_OR_RETURN(const Collection current, Current(db_, appender_, collection));
  RETURN_IF_ERROR(MarkDeleted(db_, current));
  RETURN_IF_ERROR(DropNamedSources(db_, appender_.sources(), collection));
  RETURN_IF_ERROR(NoteErasure(db_, collection, now_));
  return current.records;
}

StatusOr<uint64_t> Writer::Forget(std::string_view collection) {
  ASSIGN_OR_RETURN(Collection current, Current(db_, appender_, collection));
  const uint64_t records = current.records;
  RETURN_IF_ERROR(Clear(db_, current));
  RETURN_IF_ERROR(CursorTable(db_, current).Forget());
  RETURN_IF_ERROR(workers().DropStaged(collection));
  RETURN_IF_ERROR(NoteErasure(db_, collection, now_));
  return records;
}

StatusOr<uint64_t> Writer::Erase(Scan& scan, absl::FunctionRef<bool(const Record&)> doomed) {
  RETURN_IF_ERROR(appender_.Flush());
  ASSIGN_OR_RETURN(Collection current, SameCollection(db_, scan.collection, scan.place.identity));
  RETURN_IF_ERROR(workers().DropStaged(scan.collection));
  StatusOr<uint64_t> removed = RemoveSome(db_, current, scan.range, doomed);
  scan.caught_up = scan.range.size() == 0;
  return removed;
}

StatusOr<Expiry> Writer::Expire(std::string_view collection, const Retention& retention) {
  RETURN_IF_ERROR(appender_.Flush());
  ASSIGN_OR_RETURN(std::optional<Collection> current, FindCollection(db_, collection));
  return current ? ExpireSome(db_, *current, retention, now_) : Expiry{};
}

}  // namespace exampled::storage
