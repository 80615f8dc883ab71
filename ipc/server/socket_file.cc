#include "ipc/server/socket_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cerrno>
#include <filesystem>

#include "base/files.h"
#include "base/text.h"
#include "ipc/socket.h"

namespace exampled::ipc {
namespace {

Status InUse(const std::string& path) {
  return FailedPrecondition("another daemon is listening at {}", Printable(path));
}

// Takes a lock that keeps two daemons from binding the path at the same moment. The lock file is
// never removed, because another daemon could then lock a new file of the same name.
StatusOr<Descriptor> Lock(const std::string& path) {
  Descriptor lock(
      ::open((path + ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
  if (lock && ::flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno == EWOULDBLOCK) return InUse(path);
  return SystemError(errno, "cannot listen at " + Printable(path));
}

Status RemoveIfStale(const std::string& path, const sockaddr_un& address) {
  struct stat file {};
  if (::lstat(path.c_str(), &file) != 0) return OkStatus();
  if (!S_ISSOCK(file.st_mode)) {
    return FailedPrecondition("cannot listen at {}: it exists and is not a socket",
                              Printable(path));
  }
  // Something that takes no lock, such as systemd, may be listening.
  const Descriptor probe(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (::connect(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 ||
      errno != ECONNREFUSED) {
    return InUse(path);
  }
  ::unlink(path.c_str());
  return OkStatus();
}

}  // namespace

StatusOr<std::unique_ptr<SocketFile>> SocketFile::Bind(const std::string& path, mode_t mode) {
  sockaddr_un address;
  RETURN_IF_ERROR(MakeAddress(path, address));
  RETURN_IF_ERROR(MakeFolders(std::filesystem::path(path).parent_path()));
  ASSIGN_OR_RETURN(Descriptor lock, Lock(path));
  RETURN_IF_ERROR(RemoveIfStale(path, address));
  Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!socket || ::bind(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
      ::chmod(path.c_str(), mode) != 0 || ::listen(socket.get(), SOMAXCONN) != 0) {
    return SystemError(errno, "cannot listen at " + Printable(path));
  }
  return std::unique_ptr<SocketFile>(new SocketFile(path, std::move(lock), std::move(socket)));
}

SocketFile::~SocketFile() { ::unlink(path_.c_str()); }

}  // namespace exampled::ipc
