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

// The bounded queue between the threads that call a Writer (the producers) and its sender thread.
// The lock is never held across a blocking system call, so it delays a producer for no longer than
// a copy takes.
class BatchQueue {
 public:
  BatchQueue(const WriterOptions& options, const ipc::Wakeup& sender)
      : max_delay_(options.max_delay),
        batch_records_(options.batch_records),
        max_bytes_(options.max_queued_bytes),
        sender_(sender) {}

  // Producers call these four methods. If `record` is null, Push only sets the source's offset.
  // The queue's bound includes batches that are sent but not acknowledged. At the bound, Push
  // blocks if `wait` is set, and otherwise returns RESOURCE_EXHAUSTED.
  Status Push(const RecordView* record, std::string_view offset, bool wait);
  Status Flush();
  // Flushes the queue, with one last attempt if the writer has stalled, and tells the sender to
  // exit.
  void Close();
  AppendCounts counts() const;

  // The sender calls the remaining methods. Pop returns a batch that should be sent now. If the
  // only batch is still waiting to fill, it sets `next` to the time when that batch is due.
  std::optional<Batch> Pop(ipc::Deadline& next);
  // Records that the daemon has acknowledged the oldest batch. `refused` is an error if that batch
  // was truncated before a refused record, and it then stops the writer.
  void Acknowledge(size_t bytes, const AppendCounts& total, const Status& refused);
  // Stops the writer. If `resumable` is set, the writer is only stalled: it resumes when a batch is
  // acknowledged or Flush is called.
  void Stop(const Status& reason, bool resumable);
  // Blocks while the writer is stopped, but lets a stalled writer retry once a second. Returns
  // false once the queue is closed.
  bool AwaitWork();
  // Returns true if the sender has already given up once, and so should try without backing off.
  bool stalled() const;

 private:
  Status Drain(std::unique_lock<std::mutex>& lock);

  const std::chrono::milliseconds max_delay_;
  const size_t batch_records_;
  const size_t max_bytes_;
  const ipc::Wakeup& sender_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  // The batches that have not been popped yet. The last one takes more records unless it is full.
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
