#pragma once

#include <sys/types.h>

#include <string_view>

#include "base/descriptor.h"
#include "base/status.h"
#include "daemon/workers/sandbox/supervisor.h"
#include "daemon/workers/sandbox/worker_command.h"

namespace exampled::daemon {

// The daemon's handle to a worker process and its descendants. Destroying it kills them.
class WorkerProcess {
 public:
  WorkerProcess() = default;
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess() { Stop(); }

  // Starts the worker, which finds `input_frame` waiting in its socket. Call it only once. A
  // failure after the fork is reported by Stop() instead.
  Status Start(const WorkerCommand& command, std::string_view input_frame);

  // These descriptors are non-blocking. output() carries the worker's standard output and error.
  int socket() const { return socket_.get(); }
  int output() const { return output_.get(); }
  // Returns a descriptor that becomes readable when the worker has ended.
  int ended() const { return control_.get(); }

  // Kills any remaining processes, and waits until they are gone. What they wrote can still be
  // read.
  WorkerExit Stop();

 private:
  Descriptor socket_;
  Descriptor output_;
  Descriptor control_;
  pid_t supervisor_ = -1;
  WorkerExit exit_;
};

}  // namespace exampled::daemon
