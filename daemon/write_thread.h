#pragma once

#include <thread>
#include <vector>

#include <absl/functional/function_ref.h>

#include "daemon/group_size.h"
#include "daemon/job_queue.h"
#include "daemon/task.h"
#include "ipc/loop.h"
#include "storage/store.h"

namespace exampled::daemon {

using WriteWork = absl::FunctionRef<Status(storage::Writer&)>;
using StoreWork = absl::FunctionRef<Status(storage::Store&)>;

// The one thread that changes the store. Work is done in the order in which it was awaited.
class WriteThread {
 public:
  WriteThread(ipc::Loop& loop, storage::Store& store);
  ~WriteThread();

  // Shares a transaction with whatever else is waiting, and ends once that is durable. `bytes` is
  // about how much it writes.
  // An append names its `client`: a small one goes ahead of other clients' large ones.
  Task Write(size_t bytes, WriteWork work, const void* client = nullptr);

  // Ends once all that was awaited before it has.
  Task Barrier();

  // Runs alone, outside any transaction.
  Task Maintain(StoreWork work);

 private:
  struct Job;

  Task Submit(Job& job);
  void Run();
  // Does the group's one job, and adds to the group those that share its transaction.
  void Commit(std::vector<Job*>& group);

  ipc::Loop& loop_;
  storage::Store& store_;
  std::vector<Job*> arrived_;
  JobQueue<Job> queue_;
  GroupSize group_size_;
  std::thread thread_;
};

}  // namespace exampled::daemon
