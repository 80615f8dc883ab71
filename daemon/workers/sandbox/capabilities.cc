#include "daemon/workers/sandbox/capabilities.h"

#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

namespace exampled::daemon {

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
