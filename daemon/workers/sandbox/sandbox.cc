#include "daemon/workers/sandbox/sandbox.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>
#include <cerrno>

#include "daemon/workers/sandbox/capabilities.h"
#include "daemon/workers/sandbox/mechanisms.h"
#include "daemon/workers/sandbox/sandbox_filter.h"
#include "daemon/workers/sandbox/sandbox_paths.h"

namespace exampled::daemon {
namespace {

// Landlock's ruleset as of ABI 6, which is newer than the headers we build with. An older kernel
// accepts it while the fields that it does not know are zero.
struct Ruleset {
  uint64_t files = 0;
  uint64_t network = 0;
  uint64_t scopes = 0;
};
constexpr int kFirstAbiWithScopes = 6;
constexpr uint64_t kSignalScope = 1 << 1;

constexpr uint64_t kRead = LANDLOCK_ACCESS_FS_READ_FILE;

// Access rights from later ABIs are left to the seccomp filter, which behaves the same on every
// kernel.
constexpr uint64_t kRightsOfFirstAbi = (LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1;

// Language runtimes and sanitizers read these files about their own process.
constexpr std::array kOwnFiles = {"/proc/self/cmdline", "/proc/self/environ", "/proc/self/maps",
                                  "/proc/self/stat",    "/proc/self/statm",   "/proc/self/status"};

bool Allow(int ruleset, int path, uint64_t rights) {
  const landlock_path_beneath_attr rule = {.allowed_access = rights, .parent_fd = path};
  return ::syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
}

void AllowIfPresent(int ruleset, const char* path, uint64_t rights) {
  if (const Descriptor file(::open(path, O_PATH | O_CLOEXEC)); file) {
    Allow(ruleset, file.get(), rights);
  }
}

StatusOr<Descriptor> MakeRuleset(const std::vector<ReadablePath>& paths, bool scoped) {
  const Ruleset handled = {.files = kRightsOfFirstAbi, .scopes = scoped ? kSignalScope : 0};
  Descriptor ruleset(::syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0));
  if (!ruleset) return NoSandbox(SystemError(errno, "Landlock"));
  for (const ReadablePath& path : paths) {
    const uint64_t list = path.is_folder ? LANDLOCK_ACCESS_FS_READ_DIR : 0;
    if (!Allow(ruleset.get(), path.fd.get(), kRead | LANDLOCK_ACCESS_FS_EXECUTE | list)) {
      return NoSandbox(SystemError(errno, "Landlock"));
    }
  }
  AllowIfPresent(ruleset.get(), "/dev/null", kRead | LANDLOCK_ACCESS_FS_WRITE_FILE);
  return ruleset;
}

}  // namespace

StatusOr<Sandbox> Sandbox::Prepare(const WorkerCommand& command) {
  ASSIGN_OR_RETURN(const Mechanisms mechanisms, ChooseMechanisms(command));
  ASSIGN_OR_RETURN(const std::vector<ReadablePath> paths, OpenReadablePaths(command));
  const bool scoped = mechanisms.landlock_abi >= kFirstAbiWithScopes;
  Sandbox sandbox;
  if (mechanisms.landlock_abi != 0) {
    ASSIGN_OR_RETURN(sandbox.ruleset_, MakeRuleset(paths, scoped));
  }
  if (mechanisms.namespaces != Namespaces::kNone) {
    ASSIGN_OR_RETURN(sandbox.namespace_, MountNamespace::Prepare(paths));
    sandbox.read_only_mounts_ = mechanisms.namespaces == Namespaces::kReadOnly;
  }
  if (!mechanisms.seccomp) return sandbox;
  StatusOr<std::vector<sock_filter>> filter = CompileFilter(
      {.signals = scoped, .writing = mechanisms.landlock_abi != 0 || sandbox.read_only_mounts_});
  if (!filter.ok()) return NoSandbox(filter.status());
  sandbox.filter_ = *std::move(filter);
  return sandbox;
}

bool Sandbox::Enter(int ruleset) {
  if (namespace_ && !namespace_->Enter()) return false;
  if (read_only_mounts_ && !MountNamespace::MakeReadOnly()) return false;
  if (ruleset_) {
    for (const char* path : kOwnFiles) AllowIfPresent(ruleset, path, kRead);
  }
  if (!DropCapabilities()) return false;
  if (ruleset_ && ::syscall(SYS_landlock_restrict_self, ruleset, 0) != 0) return false;
  for (sock_filter& instruction : filter_) {
    if (instruction.k == kOwnPid) instruction.k = ::getpid();
  }
  const sock_fprog program = {static_cast<uint16_t>(filter_.size()), filter_.data()};
  return filter_.empty() || ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

}  // namespace exampled::daemon
