#pragma once

#include <chrono>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "base/status.h"

namespace exampled::daemon {

// How a worker is run. Every path is absolute.
struct WorkerCommand {
  // The program and its arguments.
  std::vector<std::string> argv;
  // Files and folders that it may read and run, beside its program and the system's.
  std::vector<std::string> read_only;
  // What it must not be able to read: the store's folder and the socket. They need not exist yet.
  std::vector<std::string> hidden;
  // For the whole run, waits for commits included.
  std::chrono::milliseconds timeout = std::chrono::seconds(30);
  bool sandbox = true;
  // The address space of each of its processes. 0 is no limit, which sanitized programs need.
  uint64_t max_memory_bytes = uint64_t{2} << 30;
  // Lets tests see what an older kernel gives. 0 is a kernel without Landlock.
  int max_landlock_abi = std::numeric_limits<int>::max();
};

// Fails if the worker could not use its program or a `read_only` path, or could read a hidden one.
// Starts nothing, and does not ask whether this kernel has a sandbox.
Status CheckWorkerCommand(const WorkerCommand& command);

}  // namespace exampled::daemon
