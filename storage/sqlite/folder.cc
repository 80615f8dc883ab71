#include "storage/sqlite/folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <filesystem>

#include "base/files.h"
#include "base/text.h"
#include "storage/sqlite/format.h"
#include "storage/sqlite/wal_check.h"

namespace exampled::storage {
namespace {

void RemoveWal(const std::string& database) {
  for (const char* suffix : {"-wal", "-shm"}) ::unlink((database + suffix).c_str());
}

// Makes the file if it is missing, gives it to the folder's owner alone, and syncs it. Root may be
// doing this for the daemon's user.
Status SyncForOwner(const std::string& path, const std::string& folder) {
  struct stat owner {};
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  if (!file || ::stat(folder.c_str(), &owner) != 0 || ::fchmod(file.get(), 0600) != 0 ||
      (::geteuid() == 0 && ::fchown(file.get(), owner.st_uid, owner.st_gid) != 0) ||
      ::fsync(file.get()) != 0) {
    return SystemError(errno, Printable(path));
  }
  return OkStatus();
}

}  // namespace

StatusOr<Descriptor> LockFolder(const std::string& folder) {
  RETURN_IF_ERROR(MakeFolders(folder));
  // The lock is on the folder, because closing any descriptor of the database file would drop
  // SQLite's own locks.
  Descriptor lock(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock || ::flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return SystemError(errno, Printable(folder));
    return FailedPrecondition("another exampled is using the store in {}", Printable(folder));
  }
  RemoveDraft(folder);
  return lock;
}

std::string DatabasePath(const std::string& folder) {
  return std::filesystem::path(folder) / kDatabaseFile;
}

std::string DraftPath(const std::string& folder) { return DatabasePath(folder) + ".draft"; }

void RemoveDraft(const std::string& folder) {
  RemoveWal(DraftPath(folder));
  ::unlink(DraftPath(folder).c_str());
}

Status AdoptDraft(const std::string& folder) {
  const std::string draft = DraftPath(folder);
  const std::string path = DatabasePath(folder);
  RETURN_IF_ERROR(SyncForOwner(draft, folder));
  // The old WAL must never be applied to the new file. Opening and closing a connection checkpoints
  // it into the old file, unless that is too damaged.
  if (::access(path.c_str(), F_OK) == 0) {
    CheckWal(path).IgnoreError();
    if (auto old = Database::Open(path, Database::Access::kWrite); old.ok())
      (*old)->Run("PRAGMA schema_version").IgnoreError();
  }
  RemoveWal(path);
  RETURN_IF_ERROR(SyncParent(path));
  if (::rename(draft.c_str(), path.c_str()) != 0) return SystemError(errno, Printable(path));
  RETURN_IF_ERROR(SyncParent(path));
  ClearWalDamage(path);
  // A store always has a WAL file, so that copying its folder over a later one replaces that WAL.
  RETURN_IF_ERROR(SyncForOwner(path + "-wal", folder));
  return SyncParent(path);
}

}  // namespace exampled::storage
