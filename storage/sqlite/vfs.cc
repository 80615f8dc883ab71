#include "storage/sqlite/vfs.h"

#include <sqlite3.h>

namespace exampled::storage {
namespace {

// The file object of this VFS. SQLite allocates it, with room for the real file right after it.
struct Layered : sqlite3_file {
  StoreFile* ours;
};

sqlite3_vfs* real_vfs = nullptr;

StoreFile& Ours(sqlite3_file* file) { return *static_cast<Layered*>(file)->ours; }
sqlite3_file* Real(sqlite3_file* file) { return static_cast<Layered*>(file) + 1; }

template <auto kMethod>
constexpr auto kPassOn = [](sqlite3_file* file, auto... arguments) {
  return (Real(file)->pMethods->*kMethod)(Real(file), arguments...);
};

int Close(sqlite3_file* file) {
  const int code = kPassOn<&sqlite3_io_methods::xClose>(file);
  delete &Ours(file);
  return code;
}

// Version 2 of the methods has no memory mapping, which would bypass the checksums.
constexpr sqlite3_io_methods kMethods = {
    .iVersion = 2,
    .xClose = Close,
    .xRead =
        [](sqlite3_file* file, void* to, int size, sqlite3_int64 offset) {
          return Ours(file).Read({static_cast<char*>(to), static_cast<size_t>(size)}, offset);
        },
    .xWrite =
        [](sqlite3_file* file, const void* from, int size, sqlite3_int64 offset) {
          return Ours(file).Write({static_cast<const char*>(from), static_cast<size_t>(size)},
                                  offset);
        },
    .xTruncate = [](sqlite3_file* file, sqlite3_int64 size) { return Ours(file).Truncate(size); },
    .xSync = [](sqlite3_file* file, int flags) { return Ours(file).Sync(flags); },
    .xFileSize = [](sqlite3_file* file, sqlite3_int64* size) { return Ours(file).Size(*size); },
    .xLock = kPassOn<&sqlite3_io_methods::xLock>,
    .xUnlock = kPassOn<&sqlite3_io_methods::xUnlock>,
    .xCheckReservedLock = kPassOn<&sqlite3_io_methods::xCheckReservedLock>,
    .xFileControl = kPassOn<&sqlite3_io_methods::xFileControl>,
    .xSectorSize = kPassOn<&sqlite3_io_methods::xSectorSize>,
    .xDeviceCharacteristics = kPassOn<&sqlite3_io_methods::xDeviceCharacteristics>,
    .xShmMap = kPassOn<&sqlite3_io_methods::xShmMap>,
    .xShmLock = kPassOn<&sqlite3_io_methods::xShmLock>,
    .xShmBarrier = kPassOn<&sqlite3_io_methods::xShmBarrier>,
    .xShmUnmap = kPassOn<&sqlite3_io_methods::xShmUnmap>,
};

int Open(sqlite3_vfs* /*vfs*/, const char* path, sqlite3_file* file, int flags, int* got_flags) {
  const bool is_log = (flags & SQLITE_OPEN_WAL) != 0;
  if (!is_log && (flags & SQLITE_OPEN_MAIN_DB) == 0)
    return real_vfs->xOpen(real_vfs, path, file, flags, got_flags);
  file->pMethods = nullptr;
  const int code = real_vfs->xOpen(real_vfs, path, Real(file), flags, got_flags);
  if (code != SQLITE_OK) return code;
  StoreFile* const database = is_log ? &Ours(sqlite3_database_file_object(path)) : nullptr;
  static_cast<Layered*>(file)->ours = new StoreFile(Real(file), database);
  file->pMethods = &kMethods;
  return SQLITE_OK;
}

}  // namespace

const char* StoreVfs() {
  static const char* const name = [] {
    real_vfs = sqlite3_vfs_find(nullptr);
    static sqlite3_vfs vfs = *real_vfs;
    vfs.zName = "exampled";
    vfs.szOsFile += sizeof(Layered);
    vfs.xOpen = Open;
    sqlite3_vfs_register(&vfs, 0);
    return vfs.zName;
  }();
  return name;
}

StoreFile& DatabaseFile(sqlite3* db) {
  sqlite3_file* file = nullptr;
  sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
  return Ours(file);
}

}  // namespace exampled::storage
