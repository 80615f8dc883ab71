#include "daemon/workers/sandbox/mechanisms.h"

#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include <fmt/ranges.h>

#include "daemon/workers/sandbox/mount_namespace.h"

namespace exampled::daemon {
namespace {

// A kernel that has seccomp filters gets as far as reading this one.
bool HasSeccomp() {
  return ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, nullptr) != 0 && errno == EFAULT;
}

}  // namespace

StatusOr<Mechanisms> ChooseMechanisms(const WorkerCommand& command) {
  if (command.sandbox == SandboxMode::kOff) return Mechanisms();
  const int abi =
      ::syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
  Mechanisms found = {.landlock_abi = std::clamp(abi, 0, command.max_landlock_abi),
                      .seccomp = HasSeccomp()};
  if (found.full()) return found;
  if (command.sandbox == SandboxMode::kFull) {
    return NoSandbox(Unimplemented("{} is missing, switched off or filtered",
                                   found.seccomp ? "Landlock (Linux 5.13)" : "seccomp"));
  }
  if (found.landlock_abi == 0) {
    ASSIGN_OR_RETURN(const Namespaces allowed, MountNamespace::Probe());
    found.namespaces = std::min(allowed, command.max_namespaces);
  }
  return found;
}

// Without seccomp nothing can be promised, since the worker could ask the daemon's socket for the
// records, as the daemon's own user.
std::vector<Protection> ProtectionsOf(const Mechanisms& mechanisms) {
  const bool seccomp = mechanisms.seccomp;
  const bool landlock = mechanisms.landlock_abi != 0;
  return {{"read_files", "read every file that the daemon can, the store included",
           seccomp && (landlock || mechanisms.namespaces != Namespaces::kNone)},
          {"write_files", "change files", seccomp},
          {"network", "open sockets", seccomp},
          {"signals", "signal other processes", seccomp},
          {"see_processes", "see other processes in /proc", seccomp && landlock}};
}

std::string DescribeSandbox(const Mechanisms& mechanisms) {
  std::vector<std::string_view> used;
  if (mechanisms.landlock_abi != 0) used.emplace_back("Landlock");
  if (mechanisms.namespaces != Namespaces::kNone) used.emplace_back("a mount namespace");
  if (mechanisms.seccomp) used.emplace_back("seccomp");
  std::vector<std::string_view> enforced;
  std::vector<std::string> missing;
  for (const Protection& protection : ProtectionsOf(mechanisms)) {
    if (protection.enforced) {
      enforced.push_back(protection.name);
    } else {
      missing.push_back(fmt::format("{} (it can {})", protection.name, protection.exposure));
    }
  }
  if (enforced.empty()) return "nothing is enforced, so it can do all that the daemon can";
  std::string text =
      fmt::format("enforced by {}: {}", fmt::join(used, " and "), fmt::join(enforced, ", "));
  if (!missing.empty()) text += fmt::format("; NOT enforced: {}", fmt::join(missing, ", "));
  return text;
}

Status NoSandbox(const Status& reason) {
  return FailedPrecondition(
      "this system cannot give it a full sandbox: {}. Set sandbox = \"best-effort\" to use what "
      "the system has, or sandbox = false if you trust it with all that the daemon can do",
      Message(reason));
}

}  // namespace exampled::daemon
