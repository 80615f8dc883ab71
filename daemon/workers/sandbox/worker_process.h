#pragma once

#include <sys/types.h>

#include <string_view>

#include "base/descriptor.h"
#include "base/status.h"
#include "daemon/workers/sandbox/supervisor.h"
#include "daemon/workers/sandbox/worker_command.h"

namespace exampled::daemon {

// The daemon's hold on a worker and its descendants.
class WorkerProcess {
 public:
  WorkerProcess() = default;
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess() { Stop(); }

  // Call once. The worker finds `input_frame` waiting in its socket. A failure after the fork is
  // not returned here, but by Stop().
  Status Start(const WorkerCommand& command, std::string_view input_frame);

  // Reading these never blocks.
  int socket() const { return socket_.get(); }
  int output() const { return output_.get(); }
  // Becomes readable when the worker has ended.
  int ended() const { return control_.get(); }

  // Kills whatever is left, and waits until it is gone. What it wrote can still be read.
  WorkerExit Stop();

 private:
  Descriptor socket_;
  Descriptor output_;
  Descriptor control_;
  pid_t supervisor_ = -1;
  WorkerExit exit_;
};

}  // namespace exampled::daemon
