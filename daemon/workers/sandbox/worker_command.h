#pragma once

#include <chrono>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include <exampled/limits.h>

#include "base/status.h"

namespace exampled::daemon {

// How much confinement a worker needs in order to run.
enum class SandboxMode {
  kOff,
  kBestEffort,  // Whatever this system has.
  kFull,        // Landlock and seccomp.
};

// What a system lets an unprivileged process do with a mount namespace, from least to most.
enum class Namespaces {
  kNone,
  kWritable,  // Before Linux 5.12, a tree of mounts cannot be made read-only.
  kReadOnly,
};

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
  SandboxMode sandbox = SandboxMode::kFull;
  // The limit on the address space of each of the worker's processes. 0 means no limit, which
  // sanitized programs need.
  uint64_t max_memory_bytes = uint64_t{2} << 30;
  // The most bytes that the worker may send in one frame, or in a row without a token. The daemon
  // lowers it when it has little memory.
  size_t max_batch_bytes = kMaxRequestBytes;
  // Tests lower these to simulate an older kernel. An ABI of 0 is a kernel without Landlock.
  int max_landlock_abi = std::numeric_limits<int>::max();
  Namespaces max_namespaces = Namespaces::kReadOnly;
};

// Fails if the worker could not use its program or a `read_only` path, or could read a hidden one.
// It starts no process, and does not check whether this kernel supports the sandbox.
Status CheckWorkerCommand(const WorkerCommand& command);

}  // namespace exampled::daemon
