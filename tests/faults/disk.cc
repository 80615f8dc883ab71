#include "tests/faults/disk.h"

#include <strings.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <sstream>
#include <utility>

#include <sqlite3.h>

namespace exampled {
namespace {

namespace fs = std::filesystem;

constexpr size_t kSectorBytes = 512;

Disk* current = nullptr;
sqlite3_vfs* real_vfs = nullptr;
// The mutex is recursive, because `before` may open a copy of the store that WriteCrashImage has
// made.
std::recursive_mutex mutex;

std::string Content(const fs::path& path) {
  std::ostringstream content;
  content << std::ifstream(path).rdbuf();
  return std::move(content).str();
}

// The data that this VFS keeps after each real file. The real file comes first, so that its own
// methods work for all but a few calls.
struct Extra {
  const sqlite3_io_methods* real;
  sqlite3_io_methods methods;
  const char* path;
};

Extra& ExtraOf(sqlite3_file* file) {
  return *reinterpret_cast<Extra*>(reinterpret_cast<char*>(file) + real_vfs->szOsFile);
}

int Failed(int code) {
  errno = EIO;
  return code;
}

}  // namespace

struct DiskVfs {
  using Call = Disk::Call;
  using Effect = Disk::Effect;

  static bool Watched(const char* path) {
    return current != nullptr && path != nullptr &&
           fs::path(path).parent_path() == current->folder_;
  }

  static int Read(sqlite3_file* file, void* to, int size, sqlite3_int64 offset) {
    const std::lock_guard lock(mutex);
    if (Watched(ExtraOf(file).path) && current->before(Call::kRead) != Effect::kDone)
      return Failed(SQLITE_IOERR_READ);
    return ExtraOf(file).real->xRead(file, to, size, offset);
  }

  static int Write(sqlite3_file* file, const void* from, int size, sqlite3_int64 offset) {
    const std::lock_guard lock(mutex);
    const Extra& extra = ExtraOf(file);
    if (!Watched(extra.path)) return extra.real->xWrite(file, from, size, offset);
    const Effect effect = current->before(Call::kWrite);
    if (effect != Effect::kDone) size = effect == Effect::kKilled ? 0 : size / 2;
    if (size != 0) {
      current->Track(extra.path)
          .unsynced.push_back({static_cast<size_t>(offset),
                               {static_cast<const char*>(from), static_cast<size_t>(size)}});
      if (const int code = extra.real->xWrite(file, from, size, offset)) return code;
    }
    if (effect == Effect::kDone) return SQLITE_OK;
    return effect == Effect::kFull ? SQLITE_FULL : Failed(SQLITE_IOERR_WRITE);
  }

  static int Truncate(sqlite3_file* file, sqlite3_int64 size) {
    const std::lock_guard lock(mutex);
    if (const char* path = ExtraOf(file).path; Watched(path)) {
      if (current->before(Call::kWrite) != Effect::kDone) return Failed(SQLITE_IOERR_TRUNCATE);
      current->Track(path).unsynced.push_back({static_cast<size_t>(size)});
    }
    return ExtraOf(file).real->xTruncate(file, size);
  }

  // The real file is never synced, because no test here outlives the kernel's cache.
  static int Sync(sqlite3_file* file, int /*flags*/) {
    const std::lock_guard lock(mutex);
    if (!Watched(ExtraOf(file).path)) return SQLITE_OK;
    const Effect effect = current->before(Call::kSync);
    if (effect == Effect::kKilled) return Failed(SQLITE_IOERR_FSYNC);
    Disk::File& tracked = current->Track(ExtraOf(file).path);
    for (const Disk::Change& change : std::exchange(tracked.unsynced, {})) {
      if (effect == Effect::kDone) Disk::Apply(change, tracked.safe);
    }
    return effect == Effect::kDone ? SQLITE_OK : Failed(SQLITE_IOERR_FSYNC);
  }

  static int Control(sqlite3_file* file, int operation, void* argument) {
    const std::lock_guard lock(mutex);
    // SQLite has not read the pragma's value yet, and the string is its own copy, so it can be
    // overwritten. 1 means NORMAL.
    auto* const pragma = static_cast<char**>(argument);
    if (operation == SQLITE_FCNTL_PRAGMA && Watched(ExtraOf(file).path) &&
        current->force_synchronous_normal && ::strcasecmp(pragma[1], "synchronous") == 0 &&
        pragma[2] != nullptr) {
      std::copy_n("1", 2, pragma[2]);
    }
    return ExtraOf(file).real->xFileControl(file, operation, argument);
  }

  static int Open(sqlite3_vfs* /*vfs*/, const char* path, sqlite3_file* file, int flags, int* got) {
    const std::lock_guard lock(mutex);
    if (const int code = real_vfs->xOpen(real_vfs, path, file, flags, got)) return code;
    Extra& extra = ExtraOf(file) = {file->pMethods, *file->pMethods, path};
    extra.methods.xRead = Read;
    extra.methods.xWrite = Write;
    extra.methods.xTruncate = Truncate;
    extra.methods.xSync = Sync;
    extra.methods.xFileControl = Control;
    file->pMethods = &extra.methods;
    if (!Watched(path)) return SQLITE_OK;
    // If a new file has a deleted file's name, a power cut may bring the old one back until a sync.
    const auto old = current->files_.find(path);
    if (old != current->files_.end() && std::exchange(old->second.removed, false))
      old->second.unsynced.emplace_back();
    return SQLITE_OK;
  }

  static int Remove(sqlite3_vfs* /*vfs*/, const char* path, int sync_folder) {
    const std::lock_guard lock(mutex);
    if (Watched(path) && fs::exists(path)) {
      if (current->before(Call::kWrite) != Effect::kDone) return Failed(SQLITE_IOERR_DELETE);
      current->Track(path).removed = true;
    }
    return real_vfs->xDelete(real_vfs, path, sync_folder);
  }
};

void InstallDisks() {
  real_vfs = sqlite3_vfs_find(nullptr);
  static sqlite3_vfs vfs = *real_vfs;
  vfs.zName = "disk";
  vfs.szOsFile += sizeof(Extra);
  vfs.xOpen = DiskVfs::Open;
  vfs.xDelete = DiskVfs::Remove;
  sqlite3_vfs_register(&vfs, 1);
}

Disk::Disk(std::string folder) : folder_(std::move(folder)) { current = this; }

Disk::~Disk() {
  const std::lock_guard lock(mutex);
  current = nullptr;
}

Disk::File& Disk::Track(const std::string& path) {
  const auto [file, is_new] = files_.try_emplace(path);
  if (is_new) file->second.safe = Content(path);
  return file->second;
}

void Disk::Apply(const Change& change, std::string& content) {
  const size_t end = change.offset + change.bytes.size();
  content.resize(change.bytes.empty() ? end : std::max(end, content.size()));
  content.replace(change.offset, change.bytes.size(), change.bytes);
}

void Disk::WriteCrashImage(const std::string& to, std::mt19937& random) const {
  const auto write = [&](const fs::path& path, const std::string& content) {
    std::ofstream(to / path.filename()) << content;
  };
  // SQLite rebuilds the -shm file, so it is left out. Files that were renamed were synced first.
  for (const fs::path& path : fs::directory_iterator(folder_)) {
    if (!files_.contains(path) && !path.native().ends_with("-shm")) write(path, Content(path));
  }
  for (const auto& [path, file] : files_) {
    if (file.removed ? random() % 2 == 0 : !fs::exists(path)) continue;
    std::vector<Change> pieces;
    for (const auto& [offset, bytes] : file.unsynced) {
      size_t done = 0;
      do {
        const size_t size = kSectorBytes - (offset + done) % kSectorBytes;
        pieces.push_back({offset + done, bytes.substr(done, size)});
        done += size;
      } while (done < bytes.size());
    }
    const unsigned manner = random() % 5;
    if (manner >= 2) std::shuffle(pieces.begin(), pieces.end(), random);
    // Losing only a few sectors makes a torn commit look as much like a whole one as it can.
    const size_t lost =
        manner == 0 ? pieces.size() : random() % (manner >= 3 ? 3 : pieces.size() + 1);
    pieces.resize(pieces.size() - std::min(lost, pieces.size()));
    if (manner % 2 == 0 && !pieces.empty())
      std::generate(pieces.back().bytes.begin(), pieces.back().bytes.end(), std::ref(random));
    std::string content = file.safe;
    for (const Change& piece : pieces) Apply(piece, content);
    write(path, content);
  }
}

}  // namespace exampled
