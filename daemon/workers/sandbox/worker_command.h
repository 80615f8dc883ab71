#pragma once

#include <chrono>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "base/status.h"

namespace exampled::daemon {

// The settings for running a worker's process. Every path is absolute.
struct WorkerCommand {
  // The program and its arguments.
  std::vector<std::string> argv;
  // Files and folders that the worker may read and execute, besides its program and the system's.
  std::vector<std::string> read_only;
  // Paths that the worker must not be able to read: the store's folder and the daemon's socket.
  // They need not exist yet.
  std::vector<std::string> hidden;
  // The timeout covers the whole run, including waits for commits.
  std::chrono::milliseconds timeout = std::chrono::seconds(30);
  bool sandbox = true;
  // The limit on the address space of each of the worker's processes. 0 means no limit, which
  // sanitized programs need.
  uint64_t max_memory_bytes = uint64_t{2} << 30;
  // Tests lower this to simulate an older kernel. 0 simulates a kernel without Landlock.
  int max_landlock_abi = std::numeric_limits<int>::max();
};

// Fails if the worker could not use its program or a `read_only` path, or could read a hidden one.
// It starts no process, and does not check whether this kernel supports the sandbox.
Status CheckWorkerCommand(const WorkerCommand& command);

}  // namespace exampled::daemon
