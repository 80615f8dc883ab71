#include "storage/store.h"

#include <algorithm>
#include <filesystem>

#include <absl/cleanup/cleanup.h>

#include "base/bytes.h"
#include "base/files.h"
#include "base/text.h"
#include "storage/append/appender.h"
#include "storage/append/source_quota.h"
#include "storage/index/indexes.h"
#include "storage/maintenance/compaction.h"
#include "storage/maintenance/purge.h"
#include "storage/sqlite/file_map.h"
#include "storage/sqlite/folder.h"
#include "storage/sqlite/format.h"
#include "storage/sqlite/snapshot.h"
#include "storage/sqlite/store_file.h"
#include "storage/sqlite/wal_check.h"

namespace exampled::storage {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kDropIdleSourcesEveryMs = int64_t{6} * 60 * 60 * 1000;

// Creates an empty store. It is built as a draft, so that the store's file never exists without its
// tables.
Status Create(const std::string& folder) {
  {
    ASSIGN_OR_RETURN(const auto db, Database::Open(DraftPath(folder), Database::Access::kWrite));
    RETURN_IF_ERROR(Initialize(*db));
    RETURN_IF_ERROR(db->Checkpoint(true).status());
  }
  return AdoptDraft(folder);
}

}  // namespace

StatusOr<std::unique_ptr<Store>> Store::Open(const std::string& folder, Clock clock,
                                             FeatureValues values, uint64_t index_memory) {
  ASSIGN_OR_RETURN(Descriptor lock, LockFolder(folder));
  std::unique_ptr<Store> store(new Store(folder, std::move(lock), std::move(clock),
                                         std::make_unique<Indexes>(values, index_memory)));
  Status status = store->Load();
  if (absl::IsDataLoss(status)) {
    status = DataLoss("{}. Use exampled --repair to save what is left, or --restore a backup",
                      Message(status));
  }
  RETURN_IF_ERROR(Annotate(status, "cannot open " + Printable(DatabasePath(folder))));
  return store;
}

Store::Store(std::string folder, Descriptor lock, Clock clock, std::unique_ptr<Indexes> indexes)
    : folder_(std::move(folder)),
      lock_(std::move(lock)),
      clock_(std::move(clock)),
      run_(RandomId()),
      indexes_(std::move(indexes)),
      map_(std::make_unique<FileMap>(DatabasePath(folder_))),
      source_quota_(std::make_unique<SourceQuota>()) {}

Store::~Store() = default;

Status Store::Load() {
  std::error_code error;
  const uint64_t bytes = fs::file_size(DatabasePath(folder_), error);
  if (error == std::errc::no_such_file_or_directory) RETURN_IF_ERROR(Create(folder_));
  // SQLite would take such a file for a new database, and delete its WAL.
  if (bytes <= 1) return DataLoss("the store is damaged: its file is empty");
  RETURN_IF_ERROR(CheckWal(DatabasePath(folder_)));
  ASSIGN_OR_RETURN(db_, Database::Open(DatabasePath(folder_), Database::Access::kWrite));
  RETURN_IF_ERROR(PrepareForWriting(*db_));
  db_->KeepWalFiles();
  RETURN_IF_ERROR(space_.Open(DatabasePath(folder_)));
  // The WAL's file may be new, and some builds of SQLite never sync a folder.
  RETURN_IF_ERROR(SyncParent(DatabasePath(folder_)));
  monitor_.emplace(space_, db_->file());
  snapshots_ = std::make_unique<Snapshots>(*db_, DatabasePath(folder_) + ".saved-pages");
  ASSIGN_OR_RETURN(pages_, db_->Number(0, "PRAGMA page_count"));
  kept_pages_ = FreePages().value_or(0);
  ASSIGN_OR_RETURN(age_clock_, AgeClock::Load(*db_, clock_));
  // Reads need none of what follows, so errors are ignored, and the store opens on a full disk.
  space_.ReserveWal().IgnoreError();
  Remove([this](Writer& /*writer*/) {
    db_->Run("INSERT OR IGNORE INTO garbage SELECT 'part', id FROM staged").IgnoreError();
  }).IgnoreError();
  return OkStatus();
}

StatusOr<std::unique_ptr<Reader>> Store::NewReader(bool direct_reads, bool mapped) const {
  ASSIGN_OR_RETURN(auto db, Database::Open(DatabasePath(folder_), Database::Access::kRead));
  RETURN_IF_ERROR(PrepareForReading(*db));
  return std::make_unique<Reader>(std::move(db), *indexes_, clock_, direct_reads,
                                  mapped ? map_.get() : nullptr);
}

void Store::ReleaseMapping() const { map_->Release(); }

Status Store::SetCacheBytes(size_t bytes) {
  return db_->RunScript(fmt::format("PRAGMA cache_size = -{}", bytes / 1024));
}

Status Store::CheckRoom() {
  const uint64_t floor = monitor_->min_free();
  if (floor == 0) return OkStatus();
  const uint64_t free = space_.FreeBytes();
  if (free >= floor) return OkStatus();
  if (free + snapshots_->saved_bytes() >= floor) {
    snapshots_->Cancel(kBackupOutOfRoom);
    return OkStatus();
  }
  return ResourceExhausted("the store's disk is full: {} is free, and min_free_disk keeps {} spare",
                           ByteSize(free), ByteSize(floor));
}

Status Store::Write(absl::FunctionRef<void(Writer&)> changes) {
  Status status = RunChanges(changes, Purpose::kChange);
  if (absl::IsResourceExhausted(status) && db_->wal_pages() != 0)
    db_->Checkpoint(false).IgnoreError();
  return status;
}

Status Store::Remove(absl::FunctionRef<void(Writer&)> changes) {
  return RetryRemoval([&] { return RunChanges(changes, Purpose::kRemoval); });
}

Status Store::RetryRemoval(absl::FunctionRef<Status()> attempt) {
  for (bool first = true, reserve_freed = false;; first = false) {
    Status status = attempt();
    if (!absl::IsResourceExhausted(status)) return status;
    if (snapshots_->saved_bytes() != 0) snapshots_->Cancel(kBackupOutOfRoom);
    // The second attempt has the whole WAL to itself, and each later one does half as much.
    if (first || work_limit_.Halve()) {
      db_->Checkpoint(false).IgnoreError();
      continue;
    }
    work_limit_ = {};
    if (std::exchange(reserve_freed, true)) return status;
    // Even the smallest step does not fit, so the database has to grow. The only room left for that
    // is the WAL's reserve.
    db_->file().set_kept_wal_bytes(0);
    db_->Checkpoint(true).IgnoreError();
    space_.NoteWalTruncated();
  }
}

Status Store::RunChanges(absl::FunctionRef<void(Writer&)> changes, Purpose purpose) {
  // After a failed sync, even a transaction that would write nothing is refused, because its answer
  // could vouch for a commit that is not on the disk.
  RETURN_IF_ERROR(monitor_->Writable());
  Status space_status = CheckRoom();
  // What is kept in memory may reflect changes that are rolled back.
  absl::Cleanup forget = [this] {
    source_quota_->Reset();
    indexes_->views.Clear();
    indexes_->evictions.clear();
  };
  Transaction transaction(*db_, Database::Access::kWrite);
  AgeClock age_clock = age_clock_;
  // If Tick fails, so does every later statement of the transaction.
  const Now now = age_clock.Tick(*db_, clock_).value_or(Now{});
  Appender appender(*db_, *source_quota_, *indexes_, run_, now, std::move(space_status));
  Writer writer(*db_, appender, now, work_limit_);
  changes(writer);
  RETURN_IF_ERROR(appender.Finish());
  // Idle sources are dropped only along with other changes, so that an idle store is never written.
  if (purpose == Purpose::kChange && now.age - idle_sources_dropped_at_ > kDropIdleSourcesEveryMs) {
    idle_sources_dropped_at_ = now.age;
    RETURN_IF_ERROR(DropIdleSources(*db_, now.age));
  }
  RETURN_IF_ERROR(Commit(transaction, purpose));
  std::move(forget).Cancel();
  age_clock_ = age_clock;
  monitor_->AddExpired(appender.expired());
  if (writer.lost_count_) monitor_->SetTotals(std::nullopt);
  if (writer.erased_) {
    ++erasures_;
    snapshots_->Cancel("was overtaken by an erasure");
  }
  return OkStatus();
}

Status Store::Commit(Transaction& transaction, Purpose purpose) {
  ASSIGN_OR_RETURN(const uint64_t pages, db_->Number(0, "PRAGMA page_count"));
  if (pages > pages_) {
    // Any change but a removal must leave room for a removal, which may split a few pages.
    const uint64_t spare = purpose == Purpose::kChange ? 32 : 0;
    if (purpose == Purpose::kChange) RETURN_IF_ERROR(space_.ReserveWal());
    RETURN_IF_ERROR(
        space_.GrowDatabase(pages_ * kPageBytes, (pages + spare - pages_) * kPageBytes));
  }
  RETURN_IF_ERROR(transaction.Commit());
  pages_ = pages;
  if (kept_pages_ != 0) kept_pages_ = std::min(kept_pages_, FreePages().value_or(0));
  monitor_->AddToTotals(db_->added());
  return OkStatus();
}

StatusOr<uint64_t> Store::SavePriorities(bool begin) {
  constexpr int64_t kBytesAtOnce = 2 << 20;
  StatusOr<int64_t> bytes = 0;
  Status status = Write(
      [&](Writer& /*writer*/) { bytes = indexes_->priorities.Save(*db_, begin, kBytesAtOnce); });
  status.Update(bytes.status());
  indexes_->priorities.EndSave(status.ok());
  RETURN_IF_ERROR(status);
  return *bytes;
}

bool Store::IsCheckpointDue(int pages) {
  return monitor_->Writable().ok() && db_->wal_pages() >= left_in_wal_ + pages;
}

Status Store::Checkpoint() {
  RETURN_IF_ERROR(db_->Checkpoint(false).status());
  // If a long reader was in the way, trying after every commit would make each wait for it.
  left_in_wal_ = db_->wal_pages();
  return OkStatus();
}

StatusOr<bool> Store::RunStep(absl::FunctionRef<StatusOr<bool>(int64_t& id)> step,
                              std::set<int64_t>& damaged) {
  bool more = false;
  RETURN_IF_ERROR(RetryRemoval([&]() -> Status {
    Transaction transaction(*db_, Database::Access::kWrite);
    int64_t collection = 0;
    const StatusOr<bool> found = step(collection);
    if (absl::IsDataLoss(found.status()) && collection != 0) {
      more = damaged.insert(collection).second;
      return OkStatus();
    }
    ASSIGN_OR_RETURN(more, found);
    return Commit(transaction, Purpose::kRemoval);
  }));
  if (!more) work_limit_ = {};
  return more;
}

StatusOr<bool> Store::PurgeStep(PurgePass& pass) {
  if (!pass.only && pass.erasures != erasures_) pass = {.erasures = erasures_};
  // A step that is rolled back must not move the pass on.
  PurgePass moved;
  const size_t damaged = pass.damaged.size();
  ASSIGN_OR_RETURN(
      const bool more,
      RunStep([&](int64_t& id) { return PurgeSome(*db_, work_limit_, moved = pass, id); },
              pass.damaged));
  if (pass.damaged.size() == damaged) pass = std::move(moved);
  if (more || pass.damaged.empty()) return more;
  return DataLoss(
      "the store is damaged, and the damaged part cannot be cleared before exampled --repair");
}

StatusOr<bool> Store::CompactStep() {
  ASSIGN_OR_RETURN(
      const bool more,
      RunStep([&](int64_t& id) { return CompactSome(*db_, work_limit_, uncompactable_, id); },
              uncompactable_));
  if (!more) uncompactable_.clear();
  return more;
}

StatusOr<uint64_t> Store::ShrinkStep(bool thorough) {
  const uint64_t keep = monitor_->IsShortOfRoom() ? 0 : thorough ? kept_pages_ : UINT64_MAX;
  uint64_t pages = 0;
  RETURN_IF_ERROR(RetryRemoval([&]() -> Status {
    Transaction transaction(*db_, Database::Access::kWrite);
    ASSIGN_OR_RETURN(pages, ShrinkSome(*db_, keep, work_limit_));
    return Commit(transaction, Purpose::kRemoval);
  }));
  // A full vacuum shrinks the file only as it commits.
  ASSIGN_OR_RETURN(pages_, db_->Number(0, "PRAGMA page_count"));
  RETURN_IF_ERROR(RetryRemoval([&] { return RestoreIncrementalVacuum(*db_); }));
  if (pages == 0) work_limit_ = {};
  if (!thorough) {
    ASSIGN_OR_RETURN(kept_pages_, FreePages());
  }
  return pages;
}

StatusOr<uint64_t> Store::FreePages() { return db_->Number(0, "PRAGMA freelist_count"); }

StatusOr<bool> Store::TruncateWal() {
  db_->file().set_kept_wal_bytes(static_cast<int64_t>(space_.WalBytesToKeep()));
  StatusOr<bool> emptied = db_->Checkpoint(true);
  space_.NoteWalTruncated();
  space_.ReserveWal().IgnoreError();
  return emptied;
}

StatusOr<Totals> Store::CountTotals() {
  const Transaction transaction(*db_, Database::Access::kRead);
  ASSIGN_OR_RETURN(const std::vector<Collection> rows, AllCollectionRows(*db_));
  Totals totals{.collections = std::ssize(rows)};
  for (Collection collection : rows) {
    // The records of a damaged tail are not counted. Reads and checks report the damage.
    const Status added = AddTail(*db_, collection);
    if (!absl::IsDataLoss(added)) RETURN_IF_ERROR(added);
    totals.records += static_cast<int64_t>(collection.records);
  }
  monitor_->SetTotals(totals);
  return totals;
}

StatusOr<std::shared_ptr<Snapshot>> Store::TakeSnapshot() {
  // After a complete checkpoint, the database's file is the whole store.
  ASSIGN_OR_RETURN(const bool complete, db_->Checkpoint(false));
  if (!complete) return nullptr;
  ASSIGN_OR_RETURN(const uint64_t pages, db_->Number(0, "PRAGMA page_count"));
  return snapshots_->Take(pages * kPageBytes);
}

}  // namespace exampled::storage
