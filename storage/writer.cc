#include "storage/writer.h"

#include "exampled/proto/protocol.pb.h"
#include "storage/append/appender.h"
#include "storage/append/source_quota.h"
#include "storage/collection/schemas.h"
#include "storage/index/index_update.h"
#include "storage/index/indexes.h"
#include "storage/maintenance/compaction.h"
#include "storage/maintenance/purge.h"
#include "storage/maintenance/removal.h"
#include "storage/read/cursor_table.h"

namespace exampled::storage {
namespace {

// Loads the collection, including this transaction's earlier appends.
StatusOr<Collection> Current(Database& db, Appender& appender, std::string_view name) {
  RETURN_IF_ERROR(appender.Flush());
  return GetCollection(db, name);
}

Status NoteErasure(Database& db, std::string_view collection, Now now) {
  // The stored time always changes, because that is how a worker's run detects an erasure.
  return db.Run(
      "INSERT INTO erasures (collection, time) VALUES (?1, ?2) "
      "ON CONFLICT DO UPDATE SET time = max(time + 1, ?2)",
      Text{collection}, now.wall);
}

}  // namespace

Status Writer::Append(const wire::Append& request, std::span<const RecordView> records, Owner owner,
                      ExampleCheck check, wire::Appended& result, const CollectionLimits& limits,
                      Pipeline* pipeline) {
  const uint64_t sequence = request.source().sequence();
  // A batch is judged afresh if its transaction was rolled back.
  if (pipeline != nullptr && pipeline->refused_at == sequence)
    pipeline->refused_at = Pipeline::kNone;
  Status status = appender_.Append(request, records, owner, check, limits, pipeline, result);
  if (request.replace() && status.ok() && result.counts().stored() != 0) {
    erased_ = true;
    status = workers().DropStaged(request.collection()).status();
  }
  if (pipeline != nullptr && !status.ok())
    pipeline->refused_at = std::min(pipeline->refused_at, sequence);
  return status;
}

Status Writer::ClaimSource(const wire::ClaimSource& request, Owner owner,
                           wire::SourceClaimed& result, const CollectionLimits& limits) {
  return appender_.ClaimSource(request, owner, limits, result);
}

Status Writer::Create(std::string_view collection) {
  ASSIGN_OR_RETURN(const std::optional<Collection> found, FindCollection(db_, collection));
  if (found) return OkStatus();
  RETURN_IF_ERROR(appender_.space_status());
  return CreateCollection(db_, collection).status();
}

Status Writer::SetCompression(std::string_view collection, bool compress) {
  RETURN_IF_ERROR(appender_.Flush());
  ASSIGN_OR_RETURN(std::optional<Collection> found, FindCollection(db_, collection));
  if (!found) return OkStatus();
  RETURN_IF_ERROR(storage::SetCompression(db_, *found, compress));
  return SaveCollection(db_, *found);
}

Status Writer::Advance(Scan& scan, RecordVisitor visit) {
  RETURN_IF_ERROR(appender_.Flush());
  return AdvanceScan(db_, appender_.indexes(), scan, &visit).status();
}

Status Writer::SetSchema(std::string_view collection, std::string_view schema) {
  RETURN_IF_ERROR(Current(db_, appender_, collection).status());
  if (!schema.empty()) RETURN_IF_ERROR(appender_.space_status());
  return SaveSchema(db_, collection, schema);
}

StatusOr<uint64_t> Writer::SchemaId(std::string_view collection) {
  return appender_.SchemaId(collection);
}

StatusOr<std::string> Writer::Schema(std::string_view collection) {
  return LoadSchema(db_, collection);
}

StatusOr<uint64_t> Writer::UpdateIndex(std::string_view collection, const IndexUse& use) {
  ASSIGN_OR_RETURN(const Collection current, Current(db_, appender_, collection));
  return storage::UpdateIndex(db_, current, appender_.indexes().values, use, work_limit_);
}

StatusOr<std::vector<std::string>> Writer::IndexedFeatures(std::string_view collection) {
  ASSIGN_OR_RETURN(const Collection current, Current(db_, appender_, collection));
  ASSIGN_OR_RETURN(const std::vector<FeatureIndex> indexes, ListIndexes(db_, current));
  std::vector<std::string> features;
  features.reserve(indexes.size());
  for (const FeatureIndex& index : indexes) features.push_back(index.feature);
  return features;
}

StatusOr<Scan> Writer::PeekCursor(std::string_view collection, const wire::Selection& selection,
                                  Owner owner) {
  ASSIGN_OR_RETURN(const Collection current, Current(db_, appender_, collection));
  ASSIGN_OR_RETURN(
      Scan scan, CursorTable(db_, current).Peek(appender_.indexes(), selection, owner, now_.wall));
  RETURN_IF_ERROR(FinishPlan(db_, current, appender_.indexes(), scan));
  return scan;
}

StatusOr<Scan> Writer::OpenCursor(std::string_view collection, const wire::Selection& selection,
                                  Owner owner, bool with_state) {
  ASSIGN_OR_RETURN(const Collection current, Current(db_, appender_, collection));
  ASSIGN_OR_RETURN(
      Scan scan,
      CursorTable(db_, current).Open(appender_.indexes(), selection, owner, now_.wall, with_state));
  RETURN_IF_ERROR(FinishPlan(db_, current, appender_.indexes(), scan));
  return scan;
}

StatusOr<uint64_t> Writer::CursorStateBytes(std::string_view collection, std::string_view cursor,
                                            Owner owner) {
  ASSIGN_OR_RETURN(const Collection current, Current(db_, appender_, collection));
  return CursorTable(db_, current).StateBytes(cursor, owner);
}

Status Writer::UploadState(const wire::UploadState& request, Owner owner,
                           const CollectionLimits& limits) {
  ASSIGN_OR_RETURN(const Collection current, Current(db_, appender_, request.collection()));
  return CursorTable(db_, current)
      .Upload(request, owner, limits, now_.age, appender_.space_status());
}

Status Writer::CommitCursors(std::span<const wire::CommitCursor* const> commits, Owner owner,
                             const CollectionLimits& limits) {
  RETURN_IF_ERROR(appender_.Flush());
  return storage::CommitCursors(db_, commits, owner, now_.wall, limits);
}

StatusOr<bool> Writer::HasStatesToPurge() {
  return db_.Number(0, "SELECT 1 FROM garbage WHERE kind = 'state_part' LIMIT 1");
}

Status Writer::DeleteCursor(const wire::DeleteCursor& request, Owner owner) {
  ASSIGN_OR_RETURN(const Collection current, Current(db_, appender_, request.collection()));
  return CursorTable(db_, current).Delete(request.cursor(), owner);
}

StatusOr<Collection> Writer::LoadToRemove(std::string_view collection) {
  StatusOr<Collection> current = Current(db_, appender_, collection);
  if (!absl::IsDataLoss(current.status())) return current;
  ASSIGN_OR_RETURN(std::optional<Collection> row, FindCollectionRow(db_, collection));
  if (!row) return current;
  RETURN_IF_ERROR(DropTail(db_, *row));
  lost_count_ = erased_ = true;
  return *std::move(row);
}

StatusOr<uint64_t> Writer::DeleteCollection(std::string_view collection) {
  ASSIGN_OR_RETURN(Collection current, LoadToRemove(collection));
  RETURN_IF_ERROR(MarkDeleted(db_, current));
  RETURN_IF_ERROR(NoteErasure(db_, collection, now_));
  RETURN_IF_ERROR(DropNamedSources(db_, collection));
  appender_.source_quota().Reset();
  erased_ = true;
  return current.records;
}

StatusOr<uint64_t> Writer::EraseAll(std::string_view collection) {
  ASSIGN_OR_RETURN(Collection current, LoadToRemove(collection));
  const uint64_t records = current.records;
  RETURN_IF_ERROR(Clear(db_, current));
  ASSIGN_OR_RETURN(const bool had_states, CursorTable(db_, current).DropStateAndFence());
  ASSIGN_OR_RETURN(const bool had_parts, workers().DropStaged(collection));
  RETURN_IF_ERROR(NoteErasure(db_, collection, now_));
  erased_ |= records != 0 || had_states || had_parts;
  return records;
}

StatusOr<uint64_t> Writer::Erase(Scan& scan, absl::FunctionRef<bool(const Record&)> should_remove) {
  RETURN_IF_ERROR(appender_.Flush());
  ASSIGN_OR_RETURN(Collection current, SameCollection(db_, scan.collection, scan.family));
  ASSIGN_OR_RETURN(const bool had_parts, workers().DropStaged(scan.collection));
  const uint64_t records = current.records;
  StatusOr<uint64_t> removed =
      RemoveSome(db_, current, scan.spec.range, work_limit_, should_remove);
  erased_ |= current.records != records || had_parts;
  scan.caught_up = scan.spec.range.size() == 0;
  return removed;
}

StatusOr<uint64_t> Writer::EraseListed(const Scan& scan, std::span<const uint64_t>& positions) {
  RETURN_IF_ERROR(appender_.Flush());
  ASSIGN_OR_RETURN(Collection current, SameCollection(db_, scan.collection, scan.family));
  ASSIGN_OR_RETURN(const bool had_parts, workers().DropStaged(scan.collection));
  const uint64_t records = current.records;
  StatusOr<uint64_t> removed = RemoveListed(db_, current, positions, work_limit_,
                                            [](const Record& /*record*/) { return true; });
  erased_ |= current.records != records || had_parts;
  return removed;
}

StatusOr<Expiry> Writer::Expire(std::string_view collection, const CollectionLimits& limits) {
  RETURN_IF_ERROR(appender_.Flush());
  ASSIGN_OR_RETURN(std::optional<Collection> current, FindCollection(db_, collection));
  if (!current) return Expiry{};
  ASSIGN_OR_RETURN(const Expiry expiry,
                   ExpireSome(db_, *current, appender_.indexes(), limits, now_, work_limit_));
  appender_.expired()[current->name] += expiry.removed;
  return expiry;
}

}  // namespace exampled::storage
