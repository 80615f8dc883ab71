#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <vector>

namespace exampled::daemon {

// Hands jobs from the loop to other threads, first come first served. Only the loop pushes and
// closes.
template <typename Job>
class JobQueue {
 public:
  void Push(Job* job) {
    Push({job}, [](const Job& /*job*/, Job& /*last*/) { return false; });
  }

  // Each job goes ahead of the last in line for as long as `overtakes` says so. Wakes one thread.
  template <typename Overtakes>
  void Push(const std::vector<Job*>& jobs, Overtakes overtakes) {
    std::unique_lock lock(mutex_);
    for (Job* job : jobs) {
      auto place = jobs_.end();
      while (place != jobs_.begin() && overtakes(*job, **std::prev(place))) --place;
      jobs_.insert(place, job);
    }
    if (idle_.empty()) return;
    // The thread that has been idle for the shortest time still has the last job's data at hand.
    std::condition_variable* const bell = idle_.back();
    idle_.pop_back();
    lock.unlock();
    bell->notify_one();
  }

  // Waits for a job. Null once the queue is closed and empty.
  Job* Pop() {
    std::unique_lock lock(mutex_);
    while (!closed_ && jobs_.empty()) {
      idle_.push_back(&bell_);
      bell_.wait(lock);
      std::erase(idle_, &bell_);
    }
    return TakeFirst();
  }

  // The first job, if there is one within `patience` and `wanted` says so.
  template <typename Wanted>
  Job* PopIf(Wanted wanted, std::chrono::microseconds patience) {
    std::unique_lock lock(mutex_);
    if (jobs_.empty() && patience.count() != 0) {
      idle_.push_back(&bell_);
      bell_.wait_for(lock, patience);
      std::erase(idle_, &bell_);
    }
    return !jobs_.empty() && wanted(*jobs_.front()) ? TakeFirst() : nullptr;
  }

  size_t size() {
    const std::lock_guard lock(mutex_);
    return jobs_.size();
  }

  void Close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    for (std::condition_variable* bell : idle_) bell->notify_one();
  }

 private:
  Job* TakeFirst() {
    if (jobs_.empty()) return nullptr;
    Job* job = jobs_.front();
    jobs_.pop_front();
    return job;
  }

  static inline thread_local std::condition_variable bell_;

  std::mutex mutex_;
  std::vector<std::condition_variable*> idle_;
  std::deque<Job*> jobs_;
  bool closed_ = false;
};

}  // namespace exampled::daemon
