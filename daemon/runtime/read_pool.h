#pragma once

#include <memory>
#include <thread>
#include <vector>

#include <absl/functional/function_ref.h>

#include "daemon/runtime/job_queue.h"
#include "daemon/runtime/memory_limits.h"
#include "daemon/runtime/task.h"
#include "ipc/server/loop.h"
#include "storage/store.h"

namespace exampled::daemon {

using ReadWork = absl::FunctionRef<Status(storage::Reader&)>;

// A small pool of threads that read the store, each with its own storage::Reader. Callers split
// long work into short jobs, and each job joins the back of the queue.
class ReadPool {
 public:
  static StatusOr<std::unique_ptr<ReadPool>> Start(ipc::Loop& loop, const storage::Store& store,
                                                   const MemoryLimits& limits, bool direct_reads);
  ~ReadPool();

  Task Read(ReadWork work);
  // Returns whether any work waits for a thread. Any thread may call it.
  bool has_backlog() { return queue_.size() != 0; }

 private:
  struct Job;

  ReadPool(ipc::Loop& loop, const storage::Store& store)
      : loop_(loop), store_(store), idle_timer_(loop) {}
  void Run(storage::Reader& reader);

  ipc::Loop& loop_;
  const storage::Store& store_;
  ipc::Timer idle_timer_;
  JobQueue<Job> queue_;
  std::vector<std::thread> threads_;
};

}  // namespace exampled::daemon
