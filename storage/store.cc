#include "storage/store.h"

#include <filesystem>

#include "proto/text.h"
#include "storage/appender.h"
#include "storage/deletion.h"
#include "storage/folder.h"
#include "storage/format.h"
#include "storage/log_check.h"
#include "storage/sources.h"
#include "storage/store_file.h"

namespace exampled::storage {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kSweepEveryMs = int64_t{6} * 60 * 60 * 1000;

// The log grows while a copy is being made. Past this, the copy is given up.
constexpr int kFrozenLogPages = (256 << 20) / kPageBytes;

// As a draft, so that the store's file is never there without its tables.
Status Create(const std::string& folder) {
  {
    ASSIGN_OR_RETURN(const auto db, Database::Open(DraftPath(folder), Database::Access::kWrite));
    RETURN_IF_ERROR(Initialize(*db));
    RETURN_IF_ERROR(db->Checkpoint(true).status());
  }
  return AdoptDraft(folder);
}

}  // namespace

StatusOr<std::unique_ptr<Store>> Store::Open(const std::string& folder, Clock clock) {
  ASSIGN_OR_RETURN(Descriptor lock, LockFolder(folder));
  std::unique_ptr<Store> store(new Store(folder, std::move(lock), std::move(clock)));
  Status status = store->Load();
  if (absl::IsDataLoss(status)) {
    status = DataLoss("{}. Use exampled --repair to save what is left, or --restore a backup",
                      Message(status));
  }
  RETURN_IF_ERROR(Annotate(status, "cannot open " + Printable(DatabasePath(folder))));
  return store;
}

Store::Store(std::string folder, Descriptor lock, Clock clock)
    : folder_(std::move(folder)),
      lock_(std::move(lock)),
      clock_(std::move(clock)),
      sources_(std::make_unique<SourceCache>()),
      checkpoint_at_(kCheckpointPages) {}

Store::~Store() = default;

Status Store::Load() {
  std::error_code error;
  const uint64_t bytes = fs::file_size(DatabasePath(folder_), error);
  if (error == std::errc::no_such_file_or_directory) RETURN_IF_ERROR(Create(folder_));
  // SQLite would take it for a new database, and remove its log.
  if (bytes <= 1) return DataLoss("the store is damaged: its file is empty");
  RETURN_IF_ERROR(CheckLog(DatabasePath(folder_)));
  ASSIGN_OR_RETURN(db_, Database::Open(DatabasePath(folder_), Database::Access::kWrite));
  RETURN_IF_ERROR(PrepareForWriting(*db_));
  db_->KeepLogFiles();
  ASSIGN_OR_RETURN(timeline_, Timeline::Load(*db_, clock_));
  // Reading needs neither, so a full disk does not keep the store shut.
  db_->Run("DELETE FROM staged").IgnoreError();
  Write([](Writer& /*writer*/) {}).IgnoreError();
  return OkStatus();
}

StatusOr<std::unique_ptr<Reader>> Store::NewReader() const {
  ASSIGN_OR_RETURN(auto db, Database::Open(DatabasePath(folder_), Database::Access::kRead));
  RETURN_IF_ERROR(PrepareForReading(*db));
  return std::make_unique<Reader>(std::move(db), clock_);
}

DiskUsage Store::Usage() const {
  DiskUsage usage;
  std::error_code error;
  for (const char* suffix : {"", "-wal"}) {
    const uint64_t bytes = fs::file_size(DatabasePath(folder_) + suffix, error);
    if (!error) usage.store_bytes += bytes;
  }
  const fs::space_info space = fs::space(folder_, error);
  if (error) return usage;
  usage.free_bytes = space.available;
  usage.capacity_bytes = space.capacity;
  return usage;
}

Status Store::Writable() const { return db_->file().sync_failed() ? SyncFailed() : OkStatus(); }

Status Store::CheckRoom() {
  const uint64_t floor = min_free_;
  if (floor == 0) return OkStatus();
  std::error_code error;
  uint64_t available = fs::space(folder_, error).available;
  // What is in the log may need as much room again in the database.
  if (available >= floor + db_->wal_pages() * kPageBytes) return OkStatus();
  if (db_->wal_pages() != 0 && !frozen_ && db_->Checkpoint(false).value_or(false)) {
    available = fs::space(folder_, error).available;
    if (available >= floor) return OkStatus();
  }
  return ResourceExhausted("the store's disk is full: {} is free, and min_free_disk keeps {} spare",
                           ByteSize(available), ByteSize(floor));
}

Status Store::Write(absl::FunctionRef<void(Writer&)> changes) {
  // Even one that would write nothing: its answer could vouch for a commit that is not on the disk.
  RETURN_IF_ERROR(Writable());
  Status status = Commit(changes, CheckRoom());
  if (!status.ok()) sources_->rows.clear();
  MadeRoom(status);
  return status;
}

bool Store::MadeRoom(const Status& outcome) {
  if (!absl::IsResourceExhausted(outcome) || db_->wal_pages() == 0) return false;
  frozen_ = false;
  return db_->Checkpoint(false).value_or(false);
}

Status Store::Commit(absl::FunctionRef<void(Writer&)> changes, Status room) {
  Transaction transaction(*db_, Database::Access::kWrite);
  Timeline timeline = timeline_;
  // If this fails, so does everything after it.
  const Now now = timeline.Tick(*db_, clock_).value_or(Now{});
  Appender appender(*db_, *sources_, now, std::move(room));
  Writer writer(*db_, appender, now);
  changes(writer);
  RETURN_IF_ERROR(appender.Flush());
  // With other changes, so that an idle store is never written.
  if (now.age - sources_swept_ > kSweepEveryMs) {
    RETURN_IF_ERROR(DropIdleSources(*db_, *sources_, now.age));
    sources_swept_ = now.age;
  }
  RETURN_IF_ERROR(transaction.Commit());
  timeline_ = timeline;
  return OkStatus();
}

Status Store::CheckpointIfDue() {
  if (!Writable().ok()) return OkStatus();
  if (db_->wal_pages() < (frozen_ ? kFrozenLogPages : checkpoint_at_)) return OkStatus();
  frozen_ = false;
  RETURN_IF_ERROR(db_->Checkpoint(false).status());
  // If a long reader was in the way, trying after every commit would make each wait for it.
  checkpoint_at_ = db_->wal_pages() + kCheckpointPages;
  return OkStatus();
}

StatusOr<bool> Store::Tidy(bool thorough) {
  StatusOr<bool> more = TidySome(thorough);
  return MadeRoom(more.status()) ? true : more;
}

StatusOr<bool> Store::TidySome(bool thorough) {
  Transaction transaction(*db_, Database::Access::kWrite);
  int64_t collection = 0;
  const StatusOr<bool> more = PurgeSome(*db_, thorough, unpurgeable_, collection);
  if (absl::IsDataLoss(more.status()) && collection != 0)
    return unpurgeable_.insert(collection).second;
  RETURN_IF_ERROR(more.status());
  RETURN_IF_ERROR(transaction.Commit());
  if (*more || unpurgeable_.empty()) return *more;
  return DataLoss(
      "the store is damaged, and the damaged part cannot be cleared before exampled --repair");
}

StatusOr<bool> Store::Scrub() {
  frozen_ = false;
  return db_->Checkpoint(true);
}

StatusOr<std::optional<Store::Copy>> Store::BeginCopy() {
  // With the log folded in and no checkpoint to come, the database's file is the whole store, and
  // stays as it is.
  frozen_ = false;
  ASSIGN_OR_RETURN(frozen_, db_->Checkpoint(false));
  if (!frozen_) return std::nullopt;
  ASSIGN_OR_RETURN(const uint64_t pages, db_->Number(0, "PRAGMA page_count"));
  return Copy{++copies_, pages * kPageBytes};
}

Status Store::ReadCopy(const Copy& copy, uint64_t offset, std::span<char> to) {
  if (frozen_ && copy.id == copies_)
    return db_->ReadFile(offset, to) ? OkStatus() : DataLoss("the store's file cannot be read");
  return Aborted(
      "the backup was overtaken by an erasure, another backup, or too many changes; start it "
      "again");
}

void Store::EndCopy(const Copy& copy) {
  if (copy.id == copies_) frozen_ = false;
}

}  // namespace exampled::storage
