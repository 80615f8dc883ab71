#pragma once

#include <sys/types.h>

#include <string_view>

#include "daemon/worker_command.h"
#include "daemon/worker_keeper.h"
#include "proto/descriptor.h"
#include "proto/status.h"

namespace exampled::daemon {

// The daemon's hold on a worker and its descendants.
class WorkerProcess {
 public:
  WorkerProcess() = default;
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess() { Stop(); }

  // Call once. The worker finds `greeting` waiting in its socket. A failure after the fork is not
  // returned here, but by Stop().
  Status Start(const WorkerCommand& command, std::string_view greeting);

  // Reading these never blocks.
  int socket() const { return socket_.get(); }
  int output() const { return output_.get(); }
  // Becomes readable when the worker has ended.
  int ended() const { return line_.get(); }

  // Kills whatever is left, and waits until it is gone. What it wrote can still be read.
  WorkerExit Stop();

 private:
  Descriptor socket_;
  Descriptor output_;
  Descriptor line_;
  pid_t keeper_ = -1;
  WorkerExit exit_;
};

}  // namespace exampled::daemon
