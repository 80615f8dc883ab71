#include "client/cpp/batch_queue.h"

namespace exampled {

Status BatchQueue::Push(const RecordView* record, std::string_view offset, bool wait) {
  std::unique_lock lock(mutex_);
  while (stopped_.ok() && unacknowledged_bytes_ != 0 && unacknowledged_bytes_ >= max_bytes_) {
    // Only sending makes room, so the last batch is due at once.
    if (std::exchange(last_due_, {}) != ipc::Deadline{}) sender_.Signal();
    if (!wait) return ResourceExhausted("the writer's queue is full");
    changed_.wait(lock);
  }
  if (!stopped_.ok()) return stopped_;
  const bool begins = batches_.empty() || batches_.back().full();
  if (begins) {
    batches_.emplace_back(records_, batch_records_);
    last_due_ = ipc::After(max_delay_);
    ++begun_;
  }
  Batch& batch = batches_.back();
  const size_t before = begins ? 0 : batch.bytes();
  if (record != nullptr) {
    batch.Add(*record, offset);
    ++records_;
  } else {
    batch.SetOffset(offset);
  }
  unacknowledged_bytes_ += batch.bytes() - before;
  const bool wake_sender = begins || batch.full();
  lock.unlock();
  if (wake_sender) sender_.Signal();
  return OkStatus();
}

Status BatchQueue::Drain(std::unique_lock<std::mutex>& lock) {
  const uint64_t wanted = begun_;
  last_due_ = {};
  sender_.Signal();
  changed_.wait(lock, [&] { return acknowledged_ >= wanted || !stopped_.ok(); });
  return stopped_;
}

Status BatchQueue::Flush() {
  std::unique_lock lock(mutex_);
  if (std::exchange(resumable_, false)) {
    stopped_ = OkStatus();
    changed_.notify_all();
  }
  return Drain(lock);
}

void BatchQueue::Close() {
  std::unique_lock lock(mutex_);
  last_attempt_ = std::exchange(resumable_, false);
  if (last_attempt_) stopped_ = OkStatus();
  changed_.notify_all();
  Drain(lock).IgnoreError();
  closed_ = true;
  changed_.notify_all();
  sender_.Signal();
}

AppendCounts BatchQueue::counts() const {
  const std::lock_guard lock(mutex_);
  return counts_;
}

std::optional<Batch> BatchQueue::Pop(ipc::Deadline& next) {
  const std::lock_guard lock(mutex_);
  if (batches_.empty()) return std::nullopt;
  if (!batches_.front().full() && std::chrono::steady_clock::now() < last_due_) {
    next = last_due_;
    return std::nullopt;
  }
  Batch batch = std::move(batches_.front());
  batches_.pop_front();
  return batch;
}

void BatchQueue::Acknowledge(size_t bytes, const AppendCounts& total, const Status& refused) {
  const std::lock_guard lock(mutex_);
  unacknowledged_bytes_ -= bytes;
  counts_ = total;
  stopped_ = refused;
  resumable_ = false;
  ++acknowledged_;
  changed_.notify_all();
}

void BatchQueue::Stop(const Status& reason, bool resumable) {
  const std::lock_guard lock(mutex_);
  stopped_ = reason;
  resumable_ = resumable;
  changed_.notify_all();
}

bool BatchQueue::AwaitWork() {
  std::unique_lock lock(mutex_);
  const auto ready = [this] { return closed_ || stopped_.ok(); };
  if (!resumable_) changed_.wait(lock, ready);
  changed_.wait_for(lock, std::chrono::seconds(1), ready);
  return !closed_;
}

bool BatchQueue::stalled() const {
  const std::lock_guard lock(mutex_);
  return resumable_ || last_attempt_;
}

}  // namespace exampled
