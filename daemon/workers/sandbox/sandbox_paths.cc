#include "daemon/workers/sandbox/sandbox_paths.h"

#include <fcntl.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <string>

#include "base/folder.h"
#include "base/text.h"

namespace exampled::daemon {
namespace {

namespace fs = std::filesystem;

// Most of /etc is left out, because applications keep their secrets there.
constexpr std::array kSystemPaths = {"/usr",
                                     "/bin",
                                     "/sbin",
                                     "/lib",
                                     "/lib32",
                                     "/lib64",  //
                                     "/etc/ld.so.cache",
                                     "/etc/locale.alias",
                                     "/etc/localtime",
                                     "/etc/ssl/openssl.cnf",  //
                                     "/dev/random",
                                     "/dev/urandom",
                                     "/dev/zero",  //
                                     "/proc/cpuinfo",
                                     "/proc/meminfo",
                                     "/sys/devices/system/cpu"};

std::vector<std::string> SystemPaths() {
  std::vector<std::string> paths(kSystemPaths.begin(), kSystemPaths.end());
  // Debian keeps a part of each Python's standard library in /etc/python3*, and files that a JVM
  // cannot start without in /etc/java*. The folder "management" there may have a password.
  for (const fs::path& folder : FolderEntries("/etc")) {
    const std::string name = folder.filename();
    if (name.starts_with("python3")) paths.push_back(folder);
    if (name != "java" && !name.starts_with("java-")) continue;
    for (const fs::path& entry : FolderEntries(folder)) {
      if (entry.filename() != "management") paths.push_back(entry);
    }
  }
  return paths;
}

// Like Landlock, this compares inodes rather than names, so that links and bind mounts cannot
// defeat the check.
bool IsWithin(const fs::path& inner, const fs::path& outer) {
  std::error_code error;
  fs::path path = fs::weakly_canonical(inner, error);
  if (error) path = inner;
  while (!fs::equivalent(path, outer, error)) {
    if (!path.has_relative_path()) return false;
    path = path.parent_path();
  }
  return true;
}

Status Add(std::string_view kind, const std::string& path, const WorkerCommand& command,
           std::vector<ReadablePath>& to) {
  Descriptor fd(::open(path.c_str(), O_PATH | O_CLOEXEC));
  if (!fd) return SystemError(errno, fmt::format("cannot use {} {}", kind, Printable(path)));
  // We check the file that was opened, because the path's owner may have redirected the path since.
  std::error_code error;
  fs::path opened = fmt::format("/proc/self/fd/{}", fd.get());
  if (!fs::exists(opened, error)) opened = path;
  for (const std::string& hidden : command.hidden) {
    if (IsWithin(hidden, opened) || IsWithin(opened, hidden)) {
      return FailedPrecondition("{} {} would expose {}, which no worker may read; keep them apart",
                                kind, Printable(path), Printable(hidden));
    }
  }
  to.push_back({path, std::move(fd), fs::is_directory(opened, error)});
  return OkStatus();
}

}  // namespace

StatusOr<std::vector<ReadablePath>> OpenReadablePaths(const WorkerCommand& command) {
  std::vector<ReadablePath> paths;
  for (const std::string& path : SystemPaths()) {
    if (::access(path.c_str(), F_OK) != 0) continue;
    RETURN_IF_ERROR(Add("the system folder", path, command, paths));
  }
  RETURN_IF_ERROR(Add("the program", command.argv.front(), command, paths));
  for (const std::string& path : command.read_only) {
    RETURN_IF_ERROR(Add("the read_only path", path, command, paths));
  }
  return paths;
}

}  // namespace exampled::daemon
