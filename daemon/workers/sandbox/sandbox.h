// What keeps a worker in: Landlock for files, seccomp for all else, and no capabilities.
#pragma once

#include <linux/filter.h>

#include <vector>

#include "base/descriptor.h"
#include "base/status.h"
#include "daemon/workers/sandbox/worker_command.h"

namespace exampled::daemon {

// Made in the daemon, and entered by one new process before it runs the worker's program.
class Sandbox {
 public:
  static StatusOr<Sandbox> Prepare(const WorkerCommand& command);

  int ruleset() const { return ruleset_.get(); }

  // Confines this process and its descendants for good. `ruleset` is a copy of ruleset(), and
  // no_new_privs must be set. Async-signal-safe; false leaves the reason in errno.
  bool Enter(int ruleset);

 private:
  Sandbox() = default;

  Descriptor ruleset_;
  std::vector<sock_filter> filter_;
};

// The error of a run for which the kernel would not give a sandbox.
Status NoSandbox(const Status& reason);

// For the calling thread alone. Async-signal-safe; false leaves the reason in errno.
bool DropCapabilities();

}  // namespace exampled::daemon
