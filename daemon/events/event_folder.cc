#include "daemon/events/event_folder.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <filesystem>

#include "base/files.h"
#include "base/text.h"

namespace exampled::daemon {
namespace {

constexpr int kFolderFlags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
constexpr int kFileFlags = O_RDWR | O_APPEND | O_NOFOLLOW | O_CLOEXEC;

Status Cannot(std::string_view verb, const std::string& path) {
  const int error = errno;
  return SystemError(error, fmt::format("cannot {} {}", verb, Printable(path)));
}

}  // namespace

StatusOr<EventFolder> EventFolder::Open(const std::string& root, std::string_view run) {
  EventFolder folder;
  folder.path_ = root;
  if (::access(root.c_str(), F_OK) != 0) RETURN_IF_ERROR(MakeFolders(root));
  folder.folder_ = Descriptor(::open(root.c_str(), kFolderFlags));
  struct stat info {};
  if (!folder.folder_ || ::fstat(folder.folder_.get(), &info) != 0)
    return Cannot("open the events folder", root);
  folder.mode_ = info.st_mode;
  folder.group_ = info.st_gid;
  for (const auto& part : std::filesystem::path(run)) RETURN_IF_ERROR(folder.Enter(part));
  return folder;
}

Status EventFolder::Enter(const std::string& name) {
  const std::string path = Path(name);
  const bool made = ::mkdirat(folder_.get(), name.c_str(), 0700) == 0;
  if (!made && errno != EEXIST) return Cannot("make the folder", path);
  Descriptor inner(::openat(folder_.get(), name.c_str(), kFolderFlags | O_NOFOLLOW));
  if (!inner) return Cannot("open the folder", path);
  if (made) {
    RETURN_IF_ERROR(SetPermissions(inner, 0700 | (mode_ & (S_ISGID | 0055)), name));
    RETURN_IF_ERROR(Sync());
  }
  folder_ = std::move(inner);
  path_ = path;
  return OkStatus();
}

Status EventFolder::SetPermissions(const Descriptor& made, mode_t mode,
                                   std::string_view name) const {
  struct stat info {};
  if (::fstat(made.get(), &info) != 0) return Cannot("examine", Path(name));
  // Group permissions are meant for the events folder's group. If we cannot assign that group, we
  // drop them.
  if ((mode & S_IRWXG) != 0 && info.st_gid != group_ &&
      ::fchown(made.get(), static_cast<uid_t>(-1), group_) != 0) {
    mode &= ~mode_t{S_IRWXG};
  }
  // A service may be forbidden to set the set-group-ID bit.
  if (::fchmod(made.get(), mode) == 0 || ::fchmod(made.get(), mode & 0777) == 0) return OkStatus();
  // File systems such as FAT have no modes to set.
  return errno == EPERM ? OkStatus() : Cannot("set the mode of", Path(name));
}

StatusOr<Descriptor> EventFolder::Create(const std::string& name) const {
  const std::string path = Path(name);
  Descriptor file(::openat(folder_.get(), name.c_str(), kFileFlags | O_CREAT | O_EXCL, 0600));
  if (!file) return Cannot("make", path);
  RETURN_IF_ERROR(SetPermissions(file, 0600 | (mode_ & 0044), name));
  return file;
}

StatusOr<Descriptor> EventFolder::Reopen(const std::string& name) const {
  const std::string path = Path(name);
  Descriptor file(::openat(folder_.get(), name.c_str(), kFileFlags));
  if (!file) return Cannot("open", path);
  return file;
}

Status EventFolder::Remove(const std::string& name) const {
  const std::string path = Path(name);
  if (::unlinkat(folder_.get(), name.c_str(), 0) == 0 || errno == ENOENT) return OkStatus();
  return Cannot("remove", path);
}

Status EventFolder::Sync() const {
  return ::fsync(folder_.get()) == 0 ? OkStatus() : Cannot("sync", path_);
}

std::string EventFolder::Path(std::string_view name) const {
  return fmt::format("{}/{}", path_, name);
}

}  // namespace exampled::daemon
