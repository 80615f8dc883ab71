#pragma once

#include <chrono>

#include "daemon/runtime/counters.h"
#include "daemon/runtime/memory_budget.h"
#include "daemon/runtime/memory_limits.h"
#include "daemon/runtime/read_pool.h"
#include "daemon/runtime/task.h"
#include "daemon/runtime/write_thread.h"
#include "ipc/server/loop.h"

namespace exampled::daemon {

// The event loop, and the threads that access the store on its behalf. Every part of the daemon
// that waits for the store has a reference to it. Only the loop's thread may use it.
struct Runtime {
  // Runs a task that nobody waits for, and logs its error. The daemon does not stop before it ends.
  void Spawn(Task task);

  Task Sleep(std::chrono::milliseconds delay);

  ipc::Loop& loop;
  WriteThread& writer;
  ReadPool& readers;
  storage::StoreMonitor& monitor;
  const MemoryLimits limits;

  MemoryBudget memory{loop, limits.budget};
  Counters counters;

  // Set once the daemon has been told to stop. Long tasks check it between steps.
  bool stopping = false;
  // The number of spawned tasks that are still running, and what to call when one ends.
  size_t tasks = 0;
  ipc::Callback on_task_end;
};

// The error for work that ends because the daemon is stopping.
Status ShuttingDown();

}  // namespace exampled::daemon
