#include "daemon/workers/sandbox/sandbox.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <cerrno>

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

}  // namespace

StatusOr<Sandbox> Sandbox::Prepare(const WorkerCommand& command) {
  const int abi = std::min<int>(
      ::syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION),
      command.max_landlock_abi);
  if (abi < 1) {
    return NoSandbox(Unimplemented("Landlock (Linux 5.13) is missing, switched off or filtered"));
  }
  const bool scoped = abi >= kFirstAbiWithScopes;
  const Ruleset handled = {.files = kRightsOfFirstAbi, .scopes = scoped ? kSignalScope : 0};
  Sandbox sandbox;
  sandbox.ruleset_ =
      Descriptor(::syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0));
  if (!sandbox.ruleset_) return NoSandbox(SystemError(errno, "Landlock"));

  ASSIGN_OR_RETURN(const std::vector<ReadablePath> paths, OpenReadablePaths(command));
  for (const ReadablePath& path : paths) {
    const uint64_t list = path.is_folder ? LANDLOCK_ACCESS_FS_READ_DIR : 0;
    if (!Allow(sandbox.ruleset(), path.fd.get(), kRead | LANDLOCK_ACCESS_FS_EXECUTE | list)) {
      return NoSandbox(SystemError(errno, "Landlock"));
    }
  }
  AllowIfPresent(sandbox.ruleset(), "/dev/null", kRead | LANDLOCK_ACCESS_FS_WRITE_FILE);

  StatusOr<std::vector<sock_filter>> filter = CompileFilter(scoped);
  if (!filter.ok()) return NoSandbox(filter.status());
  sandbox.filter_ = *std::move(filter);
  return sandbox;
}

bool Sandbox::Enter(int ruleset) {
  for (const char* path : kOwnFiles) AllowIfPresent(ruleset, path, kRead);
  for (sock_filter& instruction : filter_) {
    if (instruction.k == kOwnPid) instruction.k = ::getpid();
  }
  const sock_fprog program = {static_cast<uint16_t>(filter_.size()), filter_.data()};
  return DropCapabilities() && ::syscall(SYS_landlock_restrict_self, ruleset, 0) == 0 &&
         ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

Status NoSandbox(const Status& reason) {
  return FailedPrecondition(
      "this system cannot give it a sandbox ({}). If you trust it with all that the daemon can "
      "do, set sandbox = false",
      Message(reason));
}

// With no_new_privs set, even root does not regain capabilities through exec.
bool DropCapabilities() {
  __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets = {};
  if (::syscall(SYS_capget, &header, sets.data()) != 0) return false;
  // A hardened systemd unit has no capabilities, and kills a process that calls capset.
  if (sets[0].permitted == 0 && sets[1].permitted == 0) return true;
  sets = {};
  return ::syscall(SYS_capset, &header, sets.data()) == 0;
}

}  // namespace exampled::daemon
