// The keeper: a process between the daemon and a worker. It starts the worker, adopts its orphans,
// and kills them all when the worker exits, the time is up, or the daemon hangs up or dies.
#pragma once

#include <sys/resource.h>

#include <vector>

#include "ipc/socket.h"

namespace exampled::daemon {

class Sandbox;

// How a worker ended. The keeper sends it once all its processes are gone.
struct WorkerExit {
  enum Kind { kExited, kSignalled, kTimedOut, kNotStarted, kNotConfined, kSupervisorLost };

  Kind kind = kSupervisorLost;
  // The exit status, the signal or errno.
  int number = 0;
};

// All that the keeper needs, made before the fork because it may not allocate after it.
struct SupervisorPlan {
  struct Limit {
    int resource;
    rlim_t value;
  };

  std::vector<const char*> argv;  // Ends with a null.
  std::vector<Limit> limits;
  Sandbox* sandbox = nullptr;
  ipc::Deadline deadline;
  // The worker's standard input, its standard output and error, and its socket.
  int input = -1;
  int output = -1;
  int socket = -1;
  // The keeper's own socket to the daemon.
  int control = -1;
};

// Call in a new child that has every signal blocked. Async-signal-safe.
[[noreturn]] void RunSupervisor(const SupervisorPlan& plan);

}  // namespace exampled::daemon
