#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <filesystem>

#include "base/descriptor.h"
#include "base/text.h"

namespace exampled {

namespace fs = std::filesystem;

Status MakeFolders(const std::string& folder) {
  fs::path so_far;
  for (const fs::path& part : fs::path(folder)) {
    so_far /= part;
    if (::mkdir(so_far.c_str(), 0700) == 0) {
      RETURN_IF_ERROR(SyncParent(so_far));
    } else if (errno != EEXIST) {
      return SystemError(errno, "cannot make the folder " + Printable(so_far.string()));
    }
  }
  return OkStatus();
}

Status SyncParent(const std::string& path) {
  const fs::path parent = fs::path(path).has_parent_path() ? fs::path(path).parent_path() : ".";
  const Descriptor folder(::open(parent.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder && ::fsync(folder.get()) == 0) return OkStatus();
  return SystemError(errno, "cannot sync the folder " + Printable(parent.string()));
}

void ReserveStandardDescriptors() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(fd, F_GETFD) < 0) ::open("/dev/null", fd == STDOUT_FILENO ? O_RDONLY : O_WRONLY);
  }
}

}  // namespace exampled
