#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

namespace exampled::daemon {

// Hands jobs from the loop to other threads, first come first served.
template <typename Job>
class JobQueue {
 public:
  void Push(Job* job) {
    {
      const std::lock_guard lock(mutex_);
      jobs_.push_back(job);
    }
    filled_.notify_one();
  }

  // Waits for a job. Null once the queue is closed and empty.
  Job* Pop() {
    std::unique_lock lock(mutex_);
    filled_.wait(lock, [this] { return closed_ || !jobs_.empty(); });
    return TakeFirst();
  }

  // The first job, if there is one and `wanted` says so.
  template <typename Wanted>
  Job* PopIf(Wanted wanted) {
    const std::lock_guard lock(mutex_);
    return !jobs_.empty() && wanted(*jobs_.front()) ? TakeFirst() : nullptr;
  }

  void Close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    filled_.notify_all();
  }

 private:
  Job* TakeFirst() {
    if (jobs_.empty()) return nullptr;
    Job* job = jobs_.front();
    jobs_.pop_front();
    return job;
  }

  std::mutex mutex_;
  std::condition_variable filled_;
  std::deque<Job*> jobs_;
  bool closed_ = false;
};

}  // namespace exampled::daemon
