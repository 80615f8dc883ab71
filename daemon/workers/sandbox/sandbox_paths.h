// The list of files that a sandboxed worker may read.
#pragma once

#include <string>
#include <vector>

#include "base/descriptor.h"
#include "base/status.h"
#include "daemon/workers/sandbox/worker_command.h"

namespace exampled::daemon {

// An open file or folder that the sandbox will let the worker read.
struct ReadablePath {
  std::string path;
  Descriptor fd;  // It is opened with O_PATH.
  bool is_folder = false;
};

// Opens the system's programs and libraries, the worker's program and its `read_only` paths. Fails
// if one of them contains a path in `command.hidden` or lies within one.
StatusOr<std::vector<ReadablePath>> OpenReadablePaths(const WorkerCommand& command);

}  // namespace exampled::daemon
