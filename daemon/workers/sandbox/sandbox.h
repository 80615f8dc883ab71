// The confinement of workers: Landlock restricts files, seccomp restricts other system calls, and
// all capabilities are dropped.
#pragma once

#include <linux/filter.h>

#include <vector>

#include "base/descriptor.h"
#include "base/status.h"
#include "daemon/workers/sandbox/worker_command.h"

namespace exampled::daemon {

// The sandbox for one run of a worker. The daemon prepares it, and one new process enters it before
// executing the worker's program.
class Sandbox {
 public:
  static StatusOr<Sandbox> Prepare(const WorkerCommand& command);

  int ruleset() const { return ruleset_.get(); }

  // Confines this process and its descendants permanently. `ruleset` is a duplicate of ruleset(),
  // and no_new_privs must be set. It is async-signal-safe. On failure it returns false and sets
  // errno.
  bool Enter(int ruleset);

 private:
  Sandbox() = default;

  Descriptor ruleset_;
  std::vector<sock_filter> filter_;
};

// Returns the error for a run that the kernel could not sandbox.
Status NoSandbox(const Status& reason);

// Drops all capabilities of the calling thread only. It is async-signal-safe. On failure it returns
// false and sets errno.
bool DropCapabilities();

}  // namespace exampled::daemon
