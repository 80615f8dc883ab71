#pragma once

#include <span>
#include <string>
#include <string_view>

#include <exampled/record_view.h>

#include "base/message_declarations.h"
#include "storage/append/example_check.h"
#include "storage/append/worker_table.h"
#include "storage/collection/owner.h"
#include "storage/maintenance/expiry.h"
#include "storage/read/scan.h"

namespace exampled::storage {

struct Pipeline;

// The changes of one transaction. A call that is refused has changed nothing, and the others stand;
// a call that the disk fails takes the whole transaction with it, and Store::Write says so.
class Writer {
 public:
  // If one record is why the batch is refused, it is the only one in `result.refusals`.
  Status Append(const wire::Append& request, std::span<const RecordView> records, Owner owner,
                ExampleCheck check, wire::Appended& result, const CollectionLimits& limits = {},
                Pipeline* pipeline = nullptr);
  Status ClaimSource(const wire::ClaimSource& request, Owner owner, wire::SourceClaimed& result,
                     const CollectionLimits& limits = {});

  // Does nothing if the collection exists.
  Status Create(std::string_view collection);
  // As Reader::Advance, with this transaction's appends in sight.
  Status Advance(Scan& scan, RecordVisitor visit);

  // The store keeps a schema but does not apply it. Empty stands for none, whose id is 0; any other
  // gets a new id each time it is set.
  Status SetSchema(std::string_view collection, std::string_view schema);
  StatusOr<uint64_t> SchemaId(std::string_view collection);
  StatusOr<std::string> Schema(std::string_view collection);

  // Takes over one shard of the selection's cursor.
  StatusOr<Scan> OpenCursor(std::string_view collection, const wire::Selection& selection,
                            Owner owner);
  Status CommitCursor(const wire::CommitCursor& request, Owner owner,
                      const CollectionLimits& limits = {});
  Status DeleteCursor(const wire::DeleteCursor& request, Owner owner);

  WorkerTable workers() { return {db_, appender_}; }

  // What the four below remove is out of reach at once, and out of the files after Store::PurgeStep
  // and Store::TruncateWal. The first three return how many records that was.
  StatusOr<uint64_t> DeleteCollection(std::string_view collection);
  // Every record and every cursor's state. Fences out the cursors' readers.
  StatusOr<uint64_t> EraseAll(std::string_view collection);
  // The records that `should_remove` picks in the next few megabytes of a plain scan.
  StatusOr<uint64_t> Erase(Scan& scan, absl::FunctionRef<bool(const Record&)> should_remove);
  // A few megabytes of the oldest records, if they are past a limit.
  StatusOr<Expiry> Expire(std::string_view collection, const CollectionLimits& limits);

 private:
  friend class Store;
  Writer(Database& db, Appender& appender, Now now, StepSize step)
      : db_(db), appender_(appender), now_(now), step_(step) {}

  Database& db_;
  Appender& appender_;
  Now now_;
  StepSize step_;
  // Whether anything was erased or deleted, which no snapshot may then keep.
  bool erased_ = false;
};

}  // namespace exampled::storage
