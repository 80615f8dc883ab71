#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/status.h"
#include "daemon/workers/sandbox/sandbox_paths.h"

namespace exampled::daemon {

// A file system for one worker, in which only the paths that it may read exist. It stands in for
// Landlock, and needs no privilege where the system lets users make user namespaces.
//
// /proc is there as a whole, because the dynamic linker needs /proc/self/exe. The kernel keeps a
// process in a new user namespace from the memory and the files of those outside it.
class MountNamespace {
 public:
  // Finds out what this system allows, by trying it in a child process. The answer is remembered.
  static StatusOr<Namespaces> Probe();

  static StatusOr<MountNamespace> Prepare(const std::vector<ReadablePath>& paths);

  // Moves this process, which must have one thread, into the namespace. There it has every
  // capability until it drops them. Both are async-signal-safe, and on failure they return false
  // and set errno.
  bool Enter() const;
  static bool MakeReadOnly();

 private:
  // One name in the new file system.
  struct Entry {
    enum Kind { kEmptyFolder, kLink, kMountedFolder, kMountedFile };

    Kind kind = kEmptyFolder;
    // What a link holds, or where a mount's source is while the old root is still there.
    std::string source;
    // The file that was checked, which a mount must turn out to be.
    dev_t device = 0;
    ino_t inode = 0;
  };

  MountNamespace() = default;
  // Adds a mount of `file` at its real path, and the folders and links through which `path` leads
  // there.
  Status Add(const std::filesystem::path& path, const Descriptor& file);
  static bool Make(const char* path, const Entry& entry);

  // A folder comes right before what is in it.
  std::map<std::filesystem::path, Entry> entries_;
  std::string user_map_;
  std::string group_map_;
};

}  // namespace exampled::daemon
