// Which files a sandboxed worker may read.
#pragma once

#include <vector>

#include "base/descriptor.h"
#include "base/status.h"
#include "daemon/workers/sandbox/worker_command.h"

namespace exampled::daemon {

struct ReadablePath {
  Descriptor fd;  // Opened with O_PATH.
  bool is_folder = false;
};

// The system's programs and libraries, the worker's program and its `read_only` paths. Fails if one
// of them holds a hidden path or lies within one.
StatusOr<std::vector<ReadablePath>> OpenReadablePaths(const WorkerCommand& command);

}  // namespace exampled::daemon
