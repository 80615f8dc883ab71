#pragma once

#include <deque>
#include <memory>
#include <string>
#include <thread>

#include <exampled/writer.h>

#include "client/cpp/batch_queue.h"
#include "client/cpp/channel.h"

namespace exampled {

// The implementation of a Writer. It owns the thread that takes batches from the queue, and sends
// and resends them until the daemon acknowledges them.
class Writer::BatchSender {
 public:
  static StatusOr<std::unique_ptr<BatchSender>> Start(const ClientOptions& client,
                                                      std::string_view collection,
                                                      WriterOptions options, bool replace);
  ~BatchSender();

  BatchQueue& queue() { return queue_; }
  const std::string& start_position() const { return start_position_; }

 private:
  // A batch that has left the queue and has not been acknowledged yet.
  struct InFlight {
    Batch batch;
    // The number of copies that the daemon may have stored.
    int times_sent = 0;
    // The daemon's answer to the last copy, which can overtake the answers to earlier batches.
    std::optional<wire::Reply> answer;
  };

  BatchSender(const ClientOptions& client, WriterOptions options, ipc::Wakeup wakeup);

  Status Claim();
  void Run();
  // Sends one batch, or waits for one reply or for something to send.
  Status Step();
  Status OnAppended(const wire::Appended& appended);
  Status OnError(const wire::Error& error);
  // Tells the user how many records were dropped for having retired tokens since the last report.
  void ReportRemoved();
  void Report(const wire::Refusal& refusal) const;

  WriterOptions options_;
  ipc::Wakeup wakeup_;
  BatchQueue queue_;
  Channel channel_;
  std::string start_position_;
  wire::Append header_;
  // The unacknowledged batches, oldest first. The first has the sequence number `acknowledged_ +
  // 1`.
  std::deque<InFlight> in_flight_;
  size_t sent_ = 0;  // How many of `in_flight_` have been sent on the current connection.
  ipc::Deadline answer_due_;
  uint64_t acknowledged_ = 0;
  wire::AppendCounts source_counts_;
  AppendCounts counts_;
  uint64_t unreported_removed_ = 0;
  ipc::Deadline next_report_;
  // The error for a refused record. It stops the writer once the records before that one are
  // stored.
  Status refused_;
  std::thread thread_;
};

}  // namespace exampled
