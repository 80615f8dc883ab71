// The confinement of workers: Landlock or else a mount namespace restricts files, seccomp restricts
// other system calls, and all capabilities are dropped.
#pragma once

#include <linux/filter.h>

#include <optional>
#include <vector>

#include "base/descriptor.h"
#include "base/status.h"
#include "daemon/workers/sandbox/mount_namespace.h"
#include "daemon/workers/sandbox/worker_command.h"

namespace exampled::daemon {

// The sandbox for one run of a worker. The daemon prepares it, and one new process enters it before
// executing the worker's program.
class Sandbox {
 public:
  static StatusOr<Sandbox> Prepare(const WorkerCommand& command);

  // Returns Landlock's ruleset, or -1 if there is none.
  int ruleset() const { return ruleset_.get(); }

  // Confines this process and its descendants permanently. `ruleset` is a duplicate of ruleset(),
  // and no_new_privs must be set. It is async-signal-safe. On failure it returns false and sets
  // errno.
  bool Enter(int ruleset);

 private:
  Sandbox() = default;

  Descriptor ruleset_;
  std::optional<MountNamespace> namespace_;
  bool read_only_mounts_ = false;
  std::vector<sock_filter> filter_;
};

}  // namespace exampled::daemon
