// The supervisor is a process between the daemon and a worker. It starts the worker and adopts its
// orphans. It kills them all when the worker exits, the timeout expires, or the daemon closes the
// control socket or dies.
#pragma once

#include <sys/resource.h>

#include <vector>

#include "ipc/socket.h"

namespace exampled::daemon {

class Sandbox;

// A report of how a worker ended. The supervisor sends it once all of the worker's processes are
// gone.
struct WorkerExit {
  enum Kind { kExited, kSignalled, kTimedOut, kNotStarted, kNotConfined, kSupervisorLost };

  Kind kind = kSupervisorLost;
  // The exit status, the signal number or the errno, depending on `kind`.
  int number = 0;
};

// Everything that the supervisor needs. It is built before the fork, because the child must not
// allocate memory.
struct SupervisorPlan {
  // A resource limit for the worker, as for setrlimit().
  struct Limit {
    int resource;
    rlim_t value;
  };

  std::vector<const char*> argv;  // The last element is null.
  std::vector<Limit> limits;
  Sandbox* sandbox = nullptr;
  ipc::Deadline deadline;
  // The worker's standard input, its standard output and error, and its socket.
  int input = -1;
  int output = -1;
  int socket = -1;
  // The supervisor's own socket to the daemon.
  int control = -1;
};

// Turns this process into the supervisor. Call it in a newly forked child that has every signal
// blocked. It is async-signal-safe.
[[noreturn]] void RunSupervisor(const SupervisorPlan& plan);

}  // namespace exampled::daemon
