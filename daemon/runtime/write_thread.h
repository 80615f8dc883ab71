#pragma once

#include <thread>
#include <vector>

#include <absl/functional/function_ref.h>

#include "daemon/runtime/group_commit_sizer.h"
#include "daemon/runtime/job_queue.h"
#include "daemon/runtime/task.h"
#include "ipc/server/loop.h"
#include "storage/store.h"

namespace exampled::daemon {

using WriteWork = absl::FunctionRef<Status(storage::Writer&)>;
using StoreWork = absl::FunctionRef<Status(storage::Store&)>;

// The one thread that changes the store. It does the work of each lane in the order in which it was
// awaited, and shares its time fairly among lanes. Each connection has a lane. Background work
// awaits one step at a time, and so needs none.
//
// `bytes` is about how much the work writes.
class WriteThread {
 public:
  WriteThread(ipc::Loop& loop, storage::Store& store);
  ~WriteThread();

  // Shares a transaction with whatever else is waiting, and ends once that is durable. If the
  // transaction fails, `work` runs again in one of its own, so it must be safe to repeat.
  Task Write(size_t bytes, WriteWork work, Lane* lane = nullptr);

  // The same for one step of a removal, which runs alone. See Store::Remove.
  Task Remove(WriteWork work, Lane* lane = nullptr);

  // Runs alone, outside any transaction.
  Task Maintain(size_t bytes, StoreWork work, Lane* lane = nullptr);

  // Ends once the lane's earlier work has; without a lane, once earlier work of no bytes has.
  Task Barrier(Lane* lane = nullptr);

 private:
  struct Job;

  Task Submit(Job& job, Lane* lane);
  void Run();
  // Does the group's one job, and adds to the group those that share its transaction.
  void CommitGroup(std::vector<Job*>& group);
  Status CommitAlone(const Job& job);

  ipc::Loop& loop_;
  storage::Store& store_;
  bool wake_is_due_ = false;
  JobQueue<Job> queue_;
  GroupCommitSizer sizer_;
  std::thread thread_;
};

// About what one step of expiry, erasure or purging writes.
inline constexpr size_t kRemovalStepBytes = 2 << 20;

}  // namespace exampled::daemon
