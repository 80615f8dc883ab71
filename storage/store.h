// The store: collections of records with their tokens, sources and cursors, in one SQLite file.
//
// One thread owns the Store and makes every change. Any number of Readers work beside it, each on
// one thread at a time. Every call is a short transaction of its own, so nobody holds anyone up.
// Requests and results are the protocol's messages; protocol.proto says what they mean.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include <absl/functional/function_ref.h>
#include <exampled/record_view.h>

#include "proto/declarations.h"
#include "proto/descriptor.h"
#include "proto/status.h"
#include "storage/scan.h"
#include "storage/timeline.h"
#include "storage/worker_table.h"

namespace exampled::storage {

class Appender;
class Checkup;
class Database;
struct SourceCache;

// The user whom a source or a cursor belongs to.
using Owner = int64_t;

// Decides whether an example may be stored. An error's message reads on from the record's name.
using ExampleCheck = absl::FunctionRef<Status(std::string_view example)>;

class Reader {
 public:
  Reader(std::unique_ptr<Database> db, Clock clock);
  ~Reader();

  Status List(wire::CollectionList& list);
  StatusOr<bool> Exists(std::string_view collection);
  // Empty if there is none.
  StatusOr<std::string> Schema(std::string_view collection);

  // Where a read of the selection would start. A cursor is looked at but not taken over.
  StatusOr<Scan> Plan(std::string_view collection, const wire::Selection& selection, Owner owner);
  // Continues a read that has `reconnect` set.
  StatusOr<Scan> Reconnect(const wire::Read& read, Owner owner);
  Status Pin(const wire::Pin& request, wire::Pinned& pinned);

  // Visits the scan's next records, until `visit` returns false, the range ends, or a few
  // milliseconds' work is done. After an error the scan stands after the last record visited.
  Status Advance(Scan& scan, RecordVisitor visit);
  // Moves on in the same way without reading records, and returns how many it passed.
  StatusOr<uint64_t> Skim(Scan& scan);

  // Visits the record that a token names, with the token that a plain read gives it.
  Status Get(std::string_view collection, std::string_view token,
             absl::FunctionRef<void(const RecordView&)> visit);

  // One owner's, or everyone's.
  Status ListCursors(std::string_view collection, std::optional<Owner> owner,
                     wire::CursorList& list);

  // One step of verifying the store; see checkup.h.
  Status Check(Checkup& checkup);

 private:
  std::unique_ptr<Database> db_;
  std::unique_ptr<Shortcut> shortcut_;
  Clock clock_;
};

struct Retention {
  std::optional<int64_t> max_age_ms;
  // Of the examples alone.
  std::optional<uint64_t> max_bytes;
};

struct Expiry {
  uint64_t removed = 0;
  // Whether there is more to remove now, and when the oldest record that is left will be too old.
  bool more = false;
  std::optional<int64_t> next_in_ms;
};

// The changes of one transaction. A call that is refused has changed nothing, and the others stand;
// a call that the disk fails takes the whole transaction with it, and Store::Write says so.
class Writer {
 public:
  // If one record is why the batch is refused, it is the only one in `result.refusals`.
  Status Append(const wire::Append& request, std::span<const RecordView> records, Owner owner,
                ExampleCheck check, wire::Appended& result);
  Status ClaimSource(const wire::ClaimSource& request, Owner owner, wire::SourceClaimed& result);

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
  Status CommitCursor(const wire::CommitCursor& request, Owner owner);
  Status DeleteCursor(const wire::DeleteCursor& request, Owner owner);

  WorkerTable workers() { return {db_, appender_}; }

  // What the four below remove is out of reach at once, and out of the files after Store::Tidy and
  // Store::Scrub. The first three return how many records that was.
  StatusOr<uint64_t> DeleteCollection(std::string_view collection);
  // Every record and every cursor's state. Fences out the cursors' readers.
  StatusOr<uint64_t> Forget(std::string_view collection);
  // The records that `doomed` picks in the next few megabytes of a plain scan.
  StatusOr<uint64_t> Erase(Scan& scan, absl::FunctionRef<bool(const Record&)> doomed);
  // A few megabytes of the oldest records, if they are past a limit.
  StatusOr<Expiry> Expire(std::string_view collection, const Retention& retention);

 private:
  friend class Store;
  Writer(Database& db, Appender& appender, Now now) : db_(db), appender_(appender), now_(now) {}

  Database& db_;
  Appender& appender_;
  Now now_;
};

struct DiskUsage {
  uint64_t store_bytes = 0;
  uint64_t free_bytes = 0;
  uint64_t capacity_bytes = 0;
};

class Store {
 public:
  // Makes the folder and the store if they are new. Fails if another process has the store open.
  static StatusOr<std::unique_ptr<Store>> Open(const std::string& folder, Clock clock = {});
  ~Store();

  // These four may be called from any thread. Readers must be gone before the store is.
  StatusOr<std::unique_ptr<Reader>> NewReader() const;
  DiskUsage Usage() const;
  // An error once a sync has failed: nothing is written then, until the store is opened again.
  Status Writable() const;
  // With less free disk than this, whatever would add records is RESOURCE_EXHAUSTED.
  void set_min_free(uint64_t bytes) { min_free_ = bytes; }

  // Runs `changes` in one transaction. If this returns OK they survive a power cut. If it does not,
  // they may still be found, all or none, when the store is next opened.
  Status Write(absl::FunctionRef<void(Writer&)> changes);

  // Keeps the log short. Call it after each Write, once its results have been passed on.
  Status CheckpointIfDue();

  // Removes a few megabytes of what was deleted, or gives free pages back to the file system: all
  // of them if `thorough`, and otherwise those past an eighth of the file. Returns whether it found
  // any.
  StatusOr<bool> Tidy(bool thorough);

  // Empties the log, which may still hold removed records, and gives up any copy. False if a reader
  // was in the way.
  StatusOr<bool> Scrub();

  // A copy of the store as it is now, to be read piece by piece while changes go on. There is one
  // at a time; reading one that has been given up is ABORTED. Absent if a reader was in the way.
  struct Copy {
    uint64_t id = 0;
    uint64_t bytes = 0;
  };
  StatusOr<std::optional<Copy>> BeginCopy();
  Status ReadCopy(const Copy& copy, uint64_t offset, std::span<char> to);
  void EndCopy(const Copy& copy);
  bool copying() const { return frozen_; }

 private:
  Store(std::string folder, Descriptor lock, Clock clock);
  Status Load();
  Status CheckRoom();
  Status Commit(absl::FunctionRef<void(Writer&)> changes, Status room);
  StatusOr<bool> TidySome(bool thorough);
  // Whether a change failed for want of room in the log, and the log now starts afresh.
  bool MadeRoom(const Status& outcome);

  std::string folder_;
  Descriptor lock_;
  Clock clock_;
  std::unique_ptr<Database> db_;
  std::unique_ptr<SourceCache> sources_;
  Timeline timeline_;
  std::atomic<uint64_t> min_free_ = 0;
  int checkpoint_at_;
  int64_t sources_swept_ = 0;
  // Collections whose damage must not hold up the tidying of the others.
  std::set<int64_t> unpurgeable_;
  // Whether checkpoints are held back for copy number `copies_`.
  bool frozen_ = false;
  uint64_t copies_ = 0;
};

}  // namespace exampled::storage
