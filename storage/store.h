// The store keeps collections of records, with their tokens, sources and cursors, in one SQLite
// file. It has one class for each kind of user:
//
//   Store          The thread that owns the store runs transactions and upkeep through it.
//   Writer         The changes that one transaction may make. See writer.h.
//   Reader         Any number of other threads read, each through one of these. See reader.h.
//   StoreMonitor   Any thread may ask it about the disk. See store_monitor.h.
//
// Every transaction is short, so no thread holds another up. Requests and results are the
// protocol's messages, and protocol.proto says what they mean.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>

#include "base/descriptor.h"
#include "storage/maintenance/purge_pass.h"
#include "storage/reader.h"
#include "storage/store_monitor.h"
#include "storage/writer.h"

namespace exampled::storage {

class Snapshot;
class Snapshots;
class SourceQuota;
class Transaction;

// An open store. Only one thread at a time may use it.
class Store {
 public:
  // Makes the folder and the store if they are new. Fails if another process has the store open.
  // Only a store that has `values` can index features. Its indexes and priorities may take
  // `index_memory` bytes.
  static StatusOr<std::unique_ptr<Store>> Open(const std::string& folder, Clock clock = {},
                                               FeatureValues values = {},
                                               uint64_t index_memory = 128 << 20);
  ~Store();

  // Readers must be destroyed before the store is. Without `direct_reads`, a reader gets every
  // record through SQLite, and none through a DirectChunkReader. Without `mapped`, it never maps
  // the file into memory.
  StatusOr<std::unique_ptr<Reader>> NewReader(bool direct_reads = true, bool mapped = true) const;
  // Unmaps the file until a reader needs it again. Any thread may call this.
  void ReleaseMapping() const;
  // Sets the size of the writing connection's page cache, which is 6 MiB at first.
  Status SetCacheBytes(size_t bytes);
  StoreMonitor& monitor() { return *monitor_; }

  // Runs `changes` in one transaction. If this returns OK they survive a power cut. If it does not,
  // they may still be found, all or none, when the store is next opened. After RESOURCE_EXHAUSTED
  // the write-ahead log (WAL) has been checkpointed, so a second attempt may fit.
  Status Write(absl::FunctionRef<void(Writer&)> changes);
  // Works like Write, but is for changes that remove things, and succeeds on a full disk too. If
  // the transaction does not fit, it is rolled back and `changes` runs again with a smaller
  // WorkLimit.
  Status Remove(absl::FunctionRef<void(Writer&)> changes);

  // Writes a few megabytes of the priorities that had changed by the last call with `begin` set.
  // Returns how many bytes, which is 0 once there are none.
  StatusOr<uint64_t> SavePriorities(bool begin);

  // These keep the WAL short. Ask after each Write, once its results have been passed on, whether
  // the WAL has grown by this many pages.
  bool IsCheckpointDue(int pages);
  Status Checkpoint();

  // Overwrites a few megabytes of what has been removed. Returns whether the pass needs another
  // step. A pass over all collections also purges what is erased before its last step.
  StatusOr<bool> PurgeStep(PurgePass& pass);
  // Does a few megabytes of compaction; see compaction.h. Returns whether there was any to do.
  StatusOr<bool> CompactStep();
  // Gives some free pages back to the file system, and returns how many. It keeps an eighth of the
  // file free for later appends, unless the disk is short of room. If `thorough` is set, it keeps
  // only those pages that an earlier call has kept.
  StatusOr<uint64_t> ShrinkStep(bool thorough);
  StatusOr<uint64_t> FreePages();
  // Empties the WAL, which may still hold removed records. Returns false if a reader blocked it.
  StatusOr<bool> TruncateWal();

  // Goes through all collections, after which StoreMonitor::totals has the result too.
  StatusOr<Totals> CountTotals();

  // Begins a copy of the store as it is now, or returns null if a reader blocked the checkpoint.
  // The snapshot includes any removed data that PurgeStep has not purged yet.
  StatusOr<std::shared_ptr<Snapshot>> TakeSnapshot();

 private:
  enum class Purpose { kChange, kRemoval };

  Store(std::string folder, Descriptor lock, Clock clock, std::unique_ptr<Indexes> indexes);
  Status Load();
  // Returns an error if the disk has too little free space for anything to be added. It cancels the
  // snapshots instead if that frees enough.
  Status CheckRoom();
  Status RunChanges(absl::FunctionRef<void(Writer&)> changes, Purpose purpose);
  // Commits, once the disk space that the transaction will need in the database is allocated.
  Status Commit(Transaction& transaction, Purpose purpose);
  // Repeats `attempt` for as long as it finds the disk full and there is something left to try.
  Status RetryRemoval(absl::FunctionRef<Status()> attempt);
  // Runs PurgeSome or CompactSome. A collection in which it meets damage is added to `damaged`.
  StatusOr<bool> RunStep(absl::FunctionRef<StatusOr<bool>(int64_t& id)> step,
                         std::set<int64_t>& damaged);

  std::string folder_;
  Descriptor lock_;
  Clock clock_;
  // A random number that is different each time that the store is opened. See identity.h.
  uint64_t run_;
  std::unique_ptr<Indexes> indexes_;
  // These two must outlive the connection, so they are declared before `db_`.
  std::unique_ptr<FileMap> map_;
  DiskSpace space_;
  std::unique_ptr<Database> db_;
  std::unique_ptr<SourceQuota> source_quota_;
  std::unique_ptr<Snapshots> snapshots_;
  AgeClock age_clock_;
  std::optional<StoreMonitor> monitor_;
  // The size of the database as of the last commit.
  uint64_t pages_ = 0;
  // How many of the free pages ShrinkStep has kept for appends.
  uint64_t kept_pages_ = 0;
  WorkLimit work_limit_;
  // The pages that the last checkpoint could not take.
  int left_in_wal_ = 0;
  int64_t idle_sources_dropped_at_ = 0;
  // How many commits have erased something.
  uint64_t erasures_ = 0;
  // The collections that the compaction in progress skips, because they are too damaged.
  std::set<int64_t> uncompactable_;
};

}  // namespace exampled::storage
