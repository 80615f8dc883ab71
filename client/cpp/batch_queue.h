#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>

#include <exampled/writer.h>

#include "client/cpp/batch.h"
#include "ipc/socket.h"

namespace exampled {

// Where a writer's producers and its pump meet. Its lock is never held across a system call that
// waits, so a producer is held up for no longer than a copy takes.
class BatchQueue {
 public:
  BatchQueue(const WriterOptions& options, const ipc::Wakeup& sender)
      : max_delay_(options.max_delay),
        batch_records_(options.batch_records),
        max_bytes_(options.max_queued_bytes),
        sender_(sender) {}

  // For producers. Without a record, Push only moves the source's position.
  Status Push(const RecordView* record, std::string_view position, bool wait);
  Status Flush();
  // Flushes, with one last attempt if it has stalled, and tells the pump to end.
  void Close();
  AppendCounts counts() const;

  // For the pump: a batch that should be sent now; or else when to ask again.
  std::optional<Batch> Pop(ipc::Deadline& next);
  // `refused` is not OK if the batch was cut short before a record that stops the writer.
  void Acknowledge(size_t bytes, const AppendCounts& total, const Status& refused);
  // If `resumable`, only until a batch gets through or Flush is called.
  void Stop(const Status& reason, bool resumable);
  // Waits while it is stopped, but lets a stalled writer try once a second. False once it is
  // closed.
  bool AwaitWork();
  // Whether it has given up once already, and so should make single attempts.
  bool stalled() const;

 private:
  Status Drain(std::unique_lock<std::mutex>& lock);

  const std::chrono::milliseconds max_delay_;
  const size_t batch_records_;
  const size_t max_bytes_;
  const ipc::Wakeup& sender_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  // Not yet popped. The last takes more records unless it is full.
  std::deque<Batch> batches_;
  ipc::Deadline last_due_;
  uint64_t records_ = 0;
  size_t unacknowledged_bytes_ = 0;
  uint64_t begun_ = 0;
  uint64_t acknowledged_ = 0;
  AppendCounts counts_;
  Status stopped_;
  bool resumable_ = false;
  bool last_attempt_ = false;
  bool closed_ = false;
};

}  // namespace exampled
