// Which of the kernel's mechanisms confine a worker on this system, and what they enforce.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "daemon/workers/sandbox/worker_command.h"

namespace exampled::daemon {

// The mechanisms that a worker's sandbox is made of.
struct Mechanisms {
  bool full() const { return landlock_abi != 0 && seccomp; }

  int landlock_abi = 0;
  bool seccomp = false;
  // A mount namespace is used only in place of Landlock.
  Namespaces namespaces = Namespaces::kNone;
};

// Fails if the command asks for the full sandbox and this system cannot give it.
StatusOr<Mechanisms> ChooseMechanisms(const WorkerCommand& command);

// One thing that a sandbox may keep a worker from.
struct Protection {
  // The name in the protocol's WorkerInfo.
  std::string_view name;
  // What a worker can do without it, as in "reach the network".
  std::string_view exposure;
  bool enforced = false;
};
std::vector<Protection> ProtectionsOf(const Mechanisms& mechanisms);

// Says what is and is not enforced, in words that follow the worker's name and a colon.
std::string DescribeSandbox(const Mechanisms& mechanisms);

// Returns the error for a run that the kernel could not sandbox.
Status NoSandbox(const Status& reason);

}  // namespace exampled::daemon
