#pragma once

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

namespace exampled::daemon {

// The identity of one client in a JobQueue. Jobs of the same lane leave the queue in the order in
// which they were added.
struct Lane {
  // The rank of the lane's last job.
  uint64_t rank = 0;
};

// A queue that hands jobs from the event loop to other threads. Only the loop adds jobs and closes
// it.
//
// It is a fair queue: a job's rank is its cost on top of its lane's earlier jobs, and the lowest
// rank goes first. So each lane gets an equal share, a small job does not wait for another lane's
// backlog, and no job waits for ever. Jobs without a cost are first in, first out.
template <typename Job>
class JobQueue {
 public:
  void Push(Job* job) {
    Add(job, 0, nullptr);
    WakeOne();
  }

  // Wakes no thread. A job without a lane counts as the only one of a new lane.
  void Add(Job* job, uint64_t cost, Lane* lane) {
    const std::lock_guard lock(mutex_);
    const uint64_t rank = std::max(current_rank_, lane != nullptr ? lane->rank : 0) + cost;
    if (lane != nullptr) lane->rank = rank;
    jobs_.emplace(rank, job);
  }

  void WakeOne() {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) return;
    // The thread that has been idle for the shortest time still has the last job's data in its
    // cache.
    std::condition_variable* const wakeup = idle_.back();
    idle_.pop_back();
    lock.unlock();
    wakeup->notify_one();
  }

  // Waits for a job. Returns null once the queue is closed and empty.
  Job* Pop() {
    std::unique_lock lock(mutex_);
    while (!closed_ && jobs_.empty()) {
      idle_.push_back(&wakeup_);
      wakeup_.wait(lock);
      std::erase(idle_, &wakeup_);
    }
    return TakeFirst();
  }

  // Returns the first job, if one comes within `timeout` and `wanted` accepts it, and otherwise
  // null.
  template <typename Wanted>
  Job* PopIf(Wanted wanted, std::chrono::microseconds timeout) {
    std::unique_lock lock(mutex_);
    if (jobs_.empty() && timeout.count() != 0) {
      idle_.push_back(&wakeup_);
      wakeup_.wait_for(lock, timeout);
      std::erase(idle_, &wakeup_);
    }
    return !jobs_.empty() && wanted(*jobs_.begin()->second) ? TakeFirst() : nullptr;
  }

  size_t size() {
    const std::lock_guard lock(mutex_);
    return jobs_.size();
  }

  void Close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    for (std::condition_variable* wakeup : idle_) wakeup->notify_one();
  }

 private:
  Job* TakeFirst() {
    if (jobs_.empty()) return nullptr;
    const auto first = jobs_.extract(jobs_.begin());
    current_rank_ = first.key();
    return first.mapped();
  }

  static inline thread_local std::condition_variable wakeup_;

  std::mutex mutex_;
  std::vector<std::condition_variable*> idle_;
  std::multimap<uint64_t, Job*> jobs_;
  // The rank of the job that was taken last.
  uint64_t current_rank_ = 0;
  bool closed_ = false;
};

}  // namespace exampled::daemon
