// How the setting max_daemon_memory is divided up. docs/limits.md has the resulting figures.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/status.h"

namespace exampled::daemon {

inline constexpr uint64_t kLeastMaxMemory = 32 << 20;
inline constexpr uint64_t kUsualMaxMemory = 512 << 20;

// The limits that keep the daemon's resident memory under `total`.
struct MemoryLimits {
  MemoryLimits() : MemoryLimits(kUsualMaxMemory) {}
  explicit MemoryLimits(uint64_t bytes);

  // Fails for a schema that is too large to parse, as one that was set with more memory may be.
  Status CheckSchemaSize(size_t bytes) const;

  uint64_t total;
  // What requests, replies and the work on them may hold together. See MemoryBudget.
  size_t budget;
  // The most of that which one piece of work may ask for. Together with the statistics, which
  // may be held for long, it leaves room for small requests.
  size_t largest_allocation;

  // A batch of records ends once it passes this size.
  size_t read_batch_bytes;
  size_t tensor_batch_bytes;
  size_t window_bytes;
  size_t schema_bytes;
  // What gathering statistics may take, and by how much its limits shrink to fit that.
  size_t statistics_bytes;
  size_t statistics_divisor;
  // A worker's run holds up to three of its batches, outside the budget.
  size_t worker_batch_bytes;
  size_t running_workers;
  size_t connections;
  size_t read_threads;
  // Whether the store's file may be mapped. Its cached pages then count as resident memory.
  bool maps_store;
  size_t write_cache_bytes;
  // What the indexes of features and the priorities may hold together, outside the budget.
  size_t index_bytes;
};

// Returns the max_daemon_memory to run with, and logs it if that is not as configured. It is at
// most half of the process's limit on address space, past which an allocation would abort the
// daemon. Without a setting, it is also at most half of what the control group allows.
uint64_t ChooseMaxMemory(std::optional<uint64_t> setting);

// Sets up the allocator and threads' stacks for these limits. Call it before starting any thread.
void PrepareProcess(const MemoryLimits& limits);

}  // namespace exampled::daemon
