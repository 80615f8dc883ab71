#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <exampled/record_view.h>

#include "base/message_declarations.h"
#include "storage/append/example_check.h"
#include "storage/append/worker_table.h"
#include "storage/collection/owner.h"
#include "storage/maintenance/expiry.h"
#include "storage/read/scan.h"

namespace exampled::storage {

struct Pipeline;

// The interface for making changes within one transaction. A call that is refused has changed
// nothing, and the other calls still take effect. A disk error in any call fails the whole
// transaction, and Store::Write returns that error.
class Writer {
 public:
  // If the batch is refused because of one record, `result.refusals` lists only that record.
  Status Append(const wire::Append& request, std::span<const RecordView> records, Owner owner,
                ExampleCheck check, wire::Appended& result, const CollectionLimits& limits = {},
                Pipeline* pipeline = nullptr);
  Status ClaimSource(const wire::ClaimSource& request, Owner owner, wire::SourceClaimed& result,
                     const CollectionLimits& limits = {});

  // Creates the collection, unless it exists already.
  Status Create(std::string_view collection);
  // Sets whether the collection is compressed, if it exists. An append does that too, by its
  // limits.
  Status SetCompression(std::string_view collection, bool compress);
  // Works like Reader::Advance, but also sees this transaction's appends.
  Status Advance(Scan& scan, RecordVisitor visit);

  // The store keeps a schema but does not apply it. An empty schema means none, and has the id 0.
  // Any other gets a new id each time that it is set.
  Status SetSchema(std::string_view collection, std::string_view schema);
  StatusOr<uint64_t> SchemaId(std::string_view collection);
  StatusOr<std::string> Schema(std::string_view collection);

  // Does a few megabytes of the work of bringing a feature's index up to date. Returns how many
  // positions it has yet to cover, or at least 1 if it needs another step for any reason.
  StatusOr<uint64_t> UpdateIndex(std::string_view collection, const IndexUse& use);
  // Returns the features that have an index.
  StatusOr<std::vector<std::string>> IndexedFeatures(std::string_view collection);

  // Works like Reader::Plan, but also sees this transaction's changes.
  StatusOr<Scan> PeekCursor(std::string_view collection, const wire::Selection& selection,
                            Owner owner);
  // Takes over one shard of the selection's cursor.
  StatusOr<Scan> OpenCursor(std::string_view collection, const wire::Selection& selection,
                            Owner owner, bool with_state = true);
  // Returns the size of the cursor's state, which is 0 if there is no state or no such cursor.
  StatusOr<uint64_t> CursorStateBytes(std::string_view collection, std::string_view cursor,
                                      Owner owner);
  Status UploadState(const wire::UploadState& request, Owner owner,
                     const CollectionLimits& limits = {});
  // Makes all of the commits or none. `limits` are those of the first one's collection.
  Status CommitCursors(std::span<const wire::CommitCursor* const> commits, Owner owner,
                       const CollectionLimits& limits = {});
  // Returns whether the parts of any large state are waiting for Store::PurgeStep.
  StatusOr<bool> HasStatesToPurge();
  Status DeleteCursor(const wire::DeleteCursor& request, Owner owner);

  WorkerTable workers() { return {db_, appender_}; }

  // The five calls below remove data. It is out of readers' reach at once, and gone from the files
  // after Store::PurgeStep and Store::TruncateWal. The first four return how many records they
  // removed.
  StatusOr<uint64_t> DeleteCollection(std::string_view collection);
  // Erases every record and every cursor's state, and fences out the cursors' readers.
  StatusOr<uint64_t> EraseAll(std::string_view collection);
  // Erases the records that `should_remove` picks in the next few megabytes of a plain scan.
  StatusOr<uint64_t> Erase(Scan& scan, absl::FunctionRef<bool(const Record&)> should_remove);
  // Erases the records at some of these sorted positions of the scan's collection, and takes those
  // positions off the front.
  StatusOr<uint64_t> EraseListed(const Scan& scan, std::span<const uint64_t>& positions);
  // Removes a few megabytes of records, if the collection is past a limit.
  StatusOr<Expiry> Expire(std::string_view collection, const CollectionLimits& limits);

 private:
  friend class Store;
  Writer(Database& db, Appender& appender, Now now, WorkLimit work)
      : db_(db), appender_(appender), now_(now), work_limit_(work) {}

  // Loads a collection whose records are all to be removed, even if its tail is damaged.
  StatusOr<Collection> LoadToRemove(std::string_view collection);

  Database& db_;
  Appender& appender_;
  Now now_;
  WorkLimit work_limit_;
  // Whether anything was erased or deleted, which no snapshot may then keep.
  bool erased_ = false;
  // Whether a damaged tail was dropped, so that nobody knows how many records went.
  bool lost_count_ = false;
};

}  // namespace exampled::storage
