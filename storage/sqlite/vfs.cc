#include "storage/sqlite/vfs.h"

#include <sqlite3.h>

namespace exampled::storage {
namespace {

// The file object of this VFS. SQLite allocates it, with room for the real file right after it.
struct VfsFile : sqlite3_file {
  StoreFile* store_file;
};

sqlite3_vfs* real_vfs = nullptr;

StoreFile& StoreFileOf(sqlite3_file* file) { return *static_cast<VfsFile*>(file)->store_file; }
sqlite3_file* Real(sqlite3_file* file) { return static_cast<VfsFile*>(file) + 1; }

template <auto kMethod>
constexpr auto kForward = [](sqlite3_file* file, auto... arguments) {
  return (Real(file)->pMethods->*kMethod)(Real(file), arguments...);
};

int Close(sqlite3_file* file) {
  const int code = kForward<&sqlite3_io_methods::xClose>(file);
  delete &StoreFileOf(file);
  return code;
}

// Version 2 of the methods has no memory mapping, which would bypass the checksums.
constexpr sqlite3_io_methods kMethods = {
    .iVersion = 2,
    .xClose = Close,
    .xRead =
        [](sqlite3_file* file, void* to, int size, sqlite3_int64 offset) {
          return StoreFileOf(file).Read({static_cast<char*>(to), static_cast<size_t>(size)},
                                        offset);
        },
    .xWrite =
        [](sqlite3_file* file, const void* from, int size, sqlite3_int64 offset) {
          return StoreFileOf(file).Write(
              {static_cast<const char*>(from), static_cast<size_t>(size)}, offset);
        },
    .xTruncate = [](sqlite3_file* file,
                    sqlite3_int64 size) { return StoreFileOf(file).Truncate(size); },
    .xSync = [](sqlite3_file* file, int flags) { return StoreFileOf(file).Sync(flags); },
    .xFileSize = [](sqlite3_file* file,
                    sqlite3_int64* size) { return StoreFileOf(file).Size(*size); },
    .xLock = kForward<&sqlite3_io_methods::xLock>,
    .xUnlock = kForward<&sqlite3_io_methods::xUnlock>,
    .xCheckReservedLock = kForward<&sqlite3_io_methods::xCheckReservedLock>,
    .xFileControl = kForward<&sqlite3_io_methods::xFileControl>,
    .xSectorSize = kForward<&sqlite3_io_methods::xSectorSize>,
    .xDeviceCharacteristics = kForward<&sqlite3_io_methods::xDeviceCharacteristics>,
    .xShmMap = kForward<&sqlite3_io_methods::xShmMap>,
    .xShmLock = kForward<&sqlite3_io_methods::xShmLock>,
    .xShmBarrier = kForward<&sqlite3_io_methods::xShmBarrier>,
    .xShmUnmap = kForward<&sqlite3_io_methods::xShmUnmap>,
};

int Open(sqlite3_vfs* /*vfs*/, const char* path, sqlite3_file* file, int flags, int* got_flags) {
  const bool is_wal = (flags & SQLITE_OPEN_WAL) != 0;
  if (!is_wal && (flags & SQLITE_OPEN_MAIN_DB) == 0)
    return real_vfs->xOpen(real_vfs, path, file, flags, got_flags);
  file->pMethods = nullptr;
  const int code = real_vfs->xOpen(real_vfs, path, Real(file), flags, got_flags);
  if (code != SQLITE_OK) return code;
  StoreFile* const database = is_wal ? &StoreFileOf(sqlite3_database_file_object(path)) : nullptr;
  static_cast<VfsFile*>(file)->store_file = new StoreFile(Real(file), database);
  file->pMethods = &kMethods;
  return SQLITE_OK;
}

}  // namespace

const char* StoreVfs() {
  static const char* const name = [] {
    real_vfs = sqlite3_vfs_find(nullptr);
    static sqlite3_vfs vfs = *real_vfs;
    vfs.zName = "exampled";
    vfs.szOsFile += sizeof(VfsFile);
    vfs.xOpen = Open;
    sqlite3_vfs_register(&vfs, 0);
    return vfs.zName;
  }();
  return name;
}

StoreFile& DatabaseFile(sqlite3* db) {
  sqlite3_file* file = nullptr;
  sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
  return StoreFileOf(file);
}

}  // namespace exampled::storage
