#include "daemon/workers/sandbox/worker_command.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <thread>

#include "base/text.h"
#include "daemon/workers/sandbox/capabilities.h"
#include "daemon/workers/sandbox/sandbox_paths.h"

namespace exampled::daemon {
namespace {

Status CheckPath(const std::string& path, bool is_program) {
  const std::string what = (is_program ? "the program " : "the read_only path ") + Printable(path);
  if (!path.starts_with('/') || path.find('\0') != std::string::npos) {
    return InvalidArgument("{} must be given as an absolute path", what);
  }
  struct stat info;
  if (::stat(path.c_str(), &info) != 0) return SystemError(errno, "cannot use " + what);
  if (is_program && !S_ISREG(info.st_mode)) return InvalidArgument("{} is not a file", what);
  const int needed = is_program ? X_OK : S_ISDIR(info.st_mode) ? R_OK | X_OK : R_OK;
  if (::faccessat(AT_FDCWD, path.c_str(), needed, AT_EACCESS) == 0) return OkStatus();
  const int error = errno;
  return SystemError(error, fmt::format("cannot use {} as user {}", what, ::geteuid()));
}

Status CheckPaths(const WorkerCommand& command) {
  RETURN_IF_ERROR(CheckPath(command.argv.front(), true));
  for (const std::string& path : command.read_only) RETURN_IF_ERROR(CheckPath(path, false));
  return OkStatus();
}

}  // namespace

Status CheckWorkerCommand(const WorkerCommand& command) {
  if (command.argv.empty()) return InvalidArgument("the command is empty");
  if (command.sandbox == SandboxMode::kOff) return CheckPaths(command);
  // Capabilities are per thread, so a temporary thread that drops them has the same access as a
  // sandboxed worker, even when the daemon runs as root.
  Status status;
  std::thread([&] {
    status = DropCapabilities() ? CheckPaths(command)
                                : SystemError(errno, "cannot drop the daemon's capabilities");
  }).join();
  return status.ok() ? OpenReadablePaths(command).status() : status;
}

}  // namespace exampled::daemon
