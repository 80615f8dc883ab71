#pragma once

#include <chrono>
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
// In each method, `bytes` is an estimate of how much the work writes.
class WriteThread {
 public:
  WriteThread(ipc::Loop& loop, storage::Store& store);
  ~WriteThread();

  // Runs `work` in a transaction shared with other queued writes (group commit), and completes once
  // that is durable. If the transaction fails, `work` may run again in one of its own, so it must
  // be safe to repeat.
  //
  // With a `delay`, the work is held back for up to that long, and then queued together with all
  // other work that is held. That happens sooner once much is held, or when a lane that has work
  // held submits some without a delay.
  Task Write(size_t bytes, WriteWork work, Lane* lane = nullptr,
             std::chrono::milliseconds delay = {});
  // Queues the work that is held, and holds no more.
  void StopHolding();

  // Runs one step of a removal, in a transaction of its own. `work` must be safe to repeat; see
  // Store::Remove.
  Task Remove(WriteWork work, Lane* lane = nullptr);

  // Runs `work` alone, outside any transaction.
  Task Maintain(size_t bytes, StoreWork work, Lane* lane = nullptr);

  // Completes once the lane's earlier work has. Without a lane, it waits only for earlier work that
  // had no lane and whose `bytes` was 0.
  Task Barrier(Lane* lane = nullptr);

 private:
  struct Job;

  Task Submit(Job& job, std::chrono::milliseconds delay = {});
  void Hold(Job& job, std::chrono::milliseconds delay);
  void ReleaseHeld();
  void Enqueue(Job& job);
  void Run();
  bool IsHurried(const Job& job) const;
  // Runs the job, with any that join it, and completes them. Returns whether any was hurried.
  bool RunGroup(Job* first);
  // Runs and commits the one job that `group` starts with. Queued jobs that join its transaction
  // are added to `group`.
  void CommitGroup(std::vector<Job*>& group);
  Status CommitAlone(const Job& job);

  ipc::Loop& loop_;
  storage::Store& store_;
  bool wake_is_due_ = false;
  // Only the loop's thread uses these.
  std::vector<Job*> held_;
  size_t held_bytes_ = 0;
  std::chrono::steady_clock::time_point release_at_;
  ipc::Timer release_timer_;
  bool may_hold_ = true;

  JobQueue<Job> queue_;
  GroupCommitSizer sizer_;
  // The lane of the last small change, which is only compared, and until when others must hurry.
  const Lane* urgent_lane_ = nullptr;
  std::chrono::steady_clock::time_point hurried_until_;
  std::thread thread_;
};

// An estimate of how much one step of expiry, erasure or purging writes.
inline constexpr size_t kRemovalStepBytes = 2 << 20;

}  // namespace exampled::daemon
