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
#include "storage/disk_space.h"
#include "storage/expiry.h"
#include "storage/scan.h"
#include "storage/timeline.h"
#include "storage/worker_table.h"

namespace exampled::storage {

class Appender;
class Checkup;
class Database;
class Snapshot;
class Snapshots;
class SourceQuota;
class Transaction;
struct Pipeline;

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

  // What the four below remove is out of reach at once, and out of the files after Store::Tidy and
  // Store::Scrub. The first three return how many records that was.
  StatusOr<uint64_t> DeleteCollection(std::string_view collection);
  // Every record and every cursor's state. Fences out the cursors' readers.
  StatusOr<uint64_t> Forget(std::string_view collection);
  // The records that `doomed` picks in the next few megabytes of a plain scan.
  StatusOr<uint64_t> Erase(Scan& scan, absl::FunctionRef<bool(const Record&)> doomed);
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

class Store {
 public:
  // Makes the folder and the store if they are new. Fails if another process has the store open.
  static StatusOr<std::unique_ptr<Store>> Open(const std::string& folder, Clock clock = {});
  ~Store();

  // These five may be called from any thread. Readers must be gone before the store is.
  StatusOr<std::unique_ptr<Reader>> NewReader() const;
  DiskUsage Usage() const;
  // Whether less is free than set_min_free asks for.
  bool IsShortOfRoom() const { return space_.FreeBytes() < min_free_; }
  // An error once a sync has failed: nothing is written then, until the store is opened again.
  Status Writable() const;
  // With less free disk than this, adding records, collections, schemas or named sources is
  // RESOURCE_EXHAUSTED.
  void set_min_free(uint64_t bytes) { min_free_ = bytes; }

  // Runs `changes` in one transaction. If this returns OK they survive a power cut. If it does not,
  // they may still be found, all or none, when the store is next opened. After RESOURCE_EXHAUSTED
  // the log has been checkpointed, so a second attempt may fit.
  Status Write(absl::FunctionRef<void(Writer&)> changes);
  // The same for changes that remove things, which works on a full disk. If the transaction does
  // not fit, it is rolled back and `changes` runs again, taking a smaller step.
  Status Remove(absl::FunctionRef<void(Writer&)> changes);

  // Keeps the log short. Call it after each Write, once its results have been passed on.
  Status CheckpointIfDue();

  // Overwrites a few megabytes of what has been removed. Returns whether it found any.
  StatusOr<bool> Tidy();
  // Gives some free pages back to the file system, and returns how many. It keeps an eighth of the
  // file free for later appends, unless `thorough` is set or the disk is short of room.
  StatusOr<uint64_t> ShrinkStep(bool thorough);
  StatusOr<uint64_t> FreePages();
  // Empties the log, which may still hold removed records. False if a reader was in the way.
  StatusOr<bool> Scrub();

  // Begins a copy of the store as it is now. Null if a reader was in the way. The snapshot holds
  // whatever Tidy has not removed yet.
  StatusOr<std::shared_ptr<Snapshot>> TakeSnapshot();

 private:
  enum class Purpose { kChange, kRemoval };

  Store(std::string folder, Descriptor lock, Clock clock);
  Status Load();
  // Says why nothing may be added, if that is so.
  Status CheckRoom();
  Status RunChanges(absl::FunctionRef<void(Writer&)> changes, Purpose purpose);
  // Commits, once the disk space that the transaction will need in the database is allocated.
  Status Commit(Transaction& transaction, Purpose purpose);
  // Repeats `attempt` for as long as it finds the disk full and there is something left to try.
  Status RetryRemoval(absl::FunctionRef<Status()> attempt);
  StatusOr<bool> TidySome();

  std::string folder_;
  Descriptor lock_;
  Clock clock_;
  // Random, and different each time that the store is opened.
  uint64_t run_;
  // It outlives the connection, as it must.
  DiskSpace space_;
  std::unique_ptr<Database> db_;
  std::unique_ptr<SourceQuota> source_quota_;
  std::unique_ptr<Snapshots> snapshots_;
  Timeline timeline_;
  std::atomic<uint64_t> min_free_ = 0;
  // The size of the database as of the last commit.
  uint64_t pages_ = 0;
  StepSize step_;
  int checkpoint_at_;
  int64_t sources_swept_ = 0;
  // Collections whose damage must not hold up the tidying of the others.
  std::set<int64_t> unpurgeable_;
};

}  // namespace exampled::storage
