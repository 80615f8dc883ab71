#include "storage/store.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include <absl/time/clock.h>

#include "proto/files.h"
#include "proto/text.h"
#include "storage/appender.h"
#include "storage/deletion.h"
#include "storage/format.h"
#include "storage/sources.h"

namespace exampled::storage {
namespace {

namespace fs = std::filesystem;

constexpr int kCheckpointPages = (8 << 20) / kPageBytes;
constexpr int64_t kSweepEveryMs = int64_t{6} * 60 * 60 * 1000;

std::string DatabasePath(const std::string& folder) { return fs::path(folder) / kDatabaseFile; }

StatusOr<std::unique_ptr<Database>> OpenForWriting(const std::string& path) {
  ASSIGN_OR_RETURN(auto db, Database::Open(path, Database::Access::kWrite));
  RETURN_IF_ERROR(PrepareForWriting(*db));
  return db;
}

}  // namespace

int64_t SystemClock() { return absl::ToUnixMillis(absl::Now()); }

StatusOr<std::unique_ptr<Store>> Store::Open(const std::string& folder, Clock clock) {
  RETURN_IF_ERROR(MakeFolders(folder));
  // On the folder: closing any descriptor of the database's file would drop SQLite's own locks.
  Descriptor lock(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock || ::flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return SystemError(errno, Printable(folder));
    return FailedPrecondition("another exampled is using the store in {}", Printable(folder));
  }
  auto db = OpenForWriting(DatabasePath(folder));
  RETURN_IF_ERROR(Annotate(db.status(), "cannot open " + Printable(DatabasePath(folder))));
  return std::unique_ptr<Store>(
      new Store(folder, std::move(lock), *std::move(db), std::move(clock)));
}

Store::Store(std::string folder, Descriptor lock, std::unique_ptr<Database> db, Clock clock)
    : folder_(std::move(folder)),
      lock_(std::move(lock)),
      db_(std::move(db)),
      clock_(std::move(clock)),
      checkpoint_at_(kCheckpointPages) {}

Store::~Store() = default;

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
  if (!error) usage.free_bytes = space.available;
  return usage;
}

Status Store::Write(absl::FunctionRef<void(Writer&)> changes) {
  const int64_t now = clock_();
  Transaction transaction(*db_, Database::Access::kWrite);
  Appender appender(*db_, now);
  Writer writer(*db_, appender, now);
  changes(writer);
  RETURN_IF_ERROR(appender.Flush());
  // With other changes, so that an idle store is never written.
  if (std::abs(now - sources_swept_) > kSweepEveryMs) {
    RETURN_IF_ERROR(DropIdleSources(*db_, now));
    sources_swept_ = now;
  }
  return transaction.Commit();
}

Status Store::CheckpointIfDue() {
  if (db_->wal_pages() < checkpoint_at_) return OkStatus();
  Status status = db_->Checkpoint(false).status();
  // If a long reader was in the way, trying after every commit would make each wait for it.
  checkpoint_at_ = db_->wal_pages() + kCheckpointPages;
  return status;
}

StatusOr<bool> Store::Tidy() {
  Transaction transaction(*db_, Database::Access::kWrite);
  ASSIGN_OR_RETURN(const bool more, PurgeSome(*db_));
  RETURN_IF_ERROR(transaction.Commit());
  return more;
}

StatusOr<bool> Store::Scrub() { return db_->Checkpoint(true); }

}  // namespace exampled::storage
