#pragma once

#include <deque>
#include <memory>
#include <string>
#include <thread>

#include <exampled/writer.h>

#include "client/cpp/batch_queue.h"
#include "client/cpp/channel.h"

namespace exampled {

// What is behind a Writer: the thread that sends its batches until they are acknowledged.
class Writer::BatchSender {
 public:
  static StatusOr<std::unique_ptr<BatchSender>> Start(const ClientOptions& client,
                                                      std::string_view collection,
                                                      WriterOptions options);
  ~BatchSender();

  BatchQueue& queue() { return queue_; }
  const std::string& start_position() const { return start_position_; }

 private:
  struct InFlight {
    Batch batch;
    int times_sent = 0;
  };

  BatchSender(const ClientOptions& client, WriterOptions options, ipc::Wakeup wakeup);

  Status Claim();
  void Run();
  // Sends one batch, or waits for one reply or for something to send.
  Status Step();
  Status OnAppended(const wire::Appended& appended);
  Status OnError(const wire::Error& error);
  // Tells the user of records with removed tokens that they have not heard of yet.
  void ReportRemoved();
  void Report(const wire::Refusal& refusal) const;

  WriterOptions options_;
  ipc::Wakeup wakeup_;
  BatchQueue queue_;
  Channel channel_;
  std::string start_position_;
  wire::Append header_;
  // Taken from the queue and not yet acknowledged. The first has the sequence after
  // `acknowledged_`.
  std::deque<InFlight> in_flight_;
  size_t sent_ = 0;  // Of those, on this connection.
  ipc::Deadline answer_due_;
  uint64_t acknowledged_ = 0;
  AppendCounts source_counts_;
  AppendCounts counts_;
  uint64_t removed_reported_ = 0;
  ipc::Deadline next_report_;
  // Stops the writer once the records before the refused one are stored.
  Status refused_;
  std::thread thread_;
};

}  // namespace exampled
