#include "base/descendants.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <csignal>
#include <cstring>

#include "base/descriptor.h"

namespace exampled {
namespace {

// Kills this process's children, and returns whether it found any. It recognizes them by waitid(),
// which succeeds only for one's own children.
bool KillChildren() {
  const Descriptor processes(::open("/proc", O_RDONLY | O_DIRECTORY));
  // With 64-bit file offsets, a dirent has the layout that the kernel returns.
  alignas(dirent) std::array<char, 4096> entries;
  bool found = false;
  for (ssize_t size;
       (size = ::syscall(SYS_getdents64, processes.get(), entries.data(), entries.size())) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent*>(&entries[at]);
      at += entry->d_reclen;
      pid_t pid = 0;
      std::from_chars(entry->d_name, entry->d_name + std::strlen(entry->d_name), pid);
      siginfo_t child;
      if (pid > 0 && ::waitid(P_PID, pid, &child, WEXITED | WNOHANG | WNOWAIT) == 0) {
        found |= ::kill(pid, SIGKILL) == 0;
      }
    }
  }
  return found;
}

}  // namespace

void KillDescendants(pid_t group) {
  ::kill(-group, SIGKILL);
  while (::waitpid(-group, nullptr, 0) > 0) {
  }
  // Some descendants may have left the process group. Killing each one reparents
  // its children to us.
  while (true) {
    const pid_t reaped = ::waitpid(-1, nullptr, WNOHANG);
    if (reaped < 0 || (reaped == 0 && !KillChildren())) return;
    if (reaped == 0) ::waitpid(-1, nullptr, 0);
  }
}

}  // namespace exampled
