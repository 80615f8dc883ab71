#include "storage/sqlite/disk_space.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <cerrno>

#include "base/text.h"
#include "storage/sqlite/sql.h"

namespace exampled::storage {
namespace {

// This is enough for the largest removal that cannot be split, which is that of a cursor's state.
constexpr uint64_t kWalReserveBytes = 8 << 20;

uint64_t SizeOf(const Descriptor& file) {
  struct stat info {};
  ::fstat(file.get(), &info);
  return info.st_size;
}

struct statvfs FileSystemOf(const Descriptor& file) {
  struct statvfs info {};
  ::fstatvfs(file.get(), &info);
  return info;
}

Status Allocate(const Descriptor& file, uint64_t from, uint64_t bytes) {
  int result = 0;
  do {
    result = ::fallocate(file.get(), FALLOC_FL_KEEP_SIZE, static_cast<off_t>(from),
                         static_cast<off_t>(bytes));
  } while (result != 0 && errno == EINTR);
  // On a file system that cannot allocate ahead, min_free_disk alone keeps room for removal.
  return result != 0 && (errno == ENOSPC || errno == EDQUOT) ? DiskFull() : OkStatus();
}

}  // namespace

DiskSpace::~DiskSpace() {
  NoteWalTruncated();
  if (wal_) ReserveWal().IgnoreError();
}

Status DiskSpace::Open(const std::string& database_path) {
  database_ = Descriptor(::open(database_path.c_str(), O_WRONLY | O_CLOEXEC));
  if (database_) wal_ = Descriptor(::open((database_path + "-wal").c_str(), O_WRONLY | O_CLOEXEC));
  return wal_ ? OkStatus() : SystemError(errno, Printable(database_path));
}

DiskUsage DiskSpace::Usage() const {
  const struct statvfs disk = FileSystemOf(database_);
  return {.store_bytes = SizeOf(database_) + SizeOf(wal_),
          .free_bytes = uint64_t{disk.f_bavail} * disk.f_frsize,
          .capacity_bytes = uint64_t{disk.f_blocks} * disk.f_frsize};
}

uint64_t DiskSpace::FreeBytes() const {
  const struct statvfs disk = FileSystemOf(database_);
  return uint64_t{disk.f_bavail} * disk.f_frsize;
}

uint64_t DiskSpace::WalReserveBytes() const {
  return std::min(kWalReserveBytes, Usage().capacity_bytes / 4);
}

uint64_t DiskSpace::WalBytesToKeep() const {
  return FreeBytes() < 8 * kWalReserveBytes ? WalReserveBytes() : 0;
}

Status DiskSpace::ReserveWal() {
  if (wal_is_reserved_) return OkStatus();
  RETURN_IF_ERROR(Allocate(wal_, 0, WalReserveBytes()));
  wal_is_reserved_ = true;
  return OkStatus();
}

Status DiskSpace::GrowDatabase(uint64_t from, uint64_t bytes) const {
  return Allocate(database_, from, bytes);
}

}  // namespace exampled::storage
