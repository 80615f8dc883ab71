#include "daemon/runtime/read_pool.h"

namespace exampled::daemon {

// One queued read. It lives in the frame of the coroutine that awaits it.
struct ReadPool::Job {
  ReadWork work;
  Status result;
  std::coroutine_handle<> waiter;
};

StatusOr<std::unique_ptr<ReadPool>> ReadPool::Start(ipc::Loop& loop, const storage::Store& store,
                                                    const MemoryLimits& limits, bool direct_reads) {
  std::unique_ptr<ReadPool> pool(new ReadPool(loop, store));
  for (size_t i = 0; i < limits.read_threads; ++i) {
    ASSIGN_OR_RETURN(std::unique_ptr<storage::Reader> reader,
                     store.NewReader(direct_reads, limits.maps_store));
    pool->threads_.emplace_back(
        [self = pool.get(), reader = std::move(reader)] { self->Run(*reader); });
  }
  return pool;
}

ReadPool::~ReadPool() {
  queue_.Close();
  for (std::thread& thread : threads_) thread.join();
}

Task ReadPool::Read(ReadWork work) {
  Job job{work};
  co_await Suspend([&](std::coroutine_handle<> waiter) {
    job.waiter = waiter;
    queue_.Push(&job);
  });
  idle_timer_.Start(std::chrono::minutes(1), [this] { store_.ReleaseMapping(); });
  co_return job.result;
}

void ReadPool::Run(storage::Reader& reader) {
  while (Job* const job = queue_.Pop()) {
    job->result = job->work(reader);
    loop_.Post([job] { job->waiter.resume(); });
  }
}

}  // namespace exampled::daemon
