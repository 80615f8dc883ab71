#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include <exampled/reader.h>

#include "client/cpp/channel.h"

namespace exampled {

// The implementation of Reader and TensorReader. It carries out one read, and resumes it on a new
// connection whenever the old one breaks.
class ReadState::Stream {
 public:
  static StatusOr<std::unique_ptr<Stream>> Open(const ClientOptions& options, wire::Read read);

  // Makes the next batch the current one. Returns false at the end and after an error.
  bool Fetch();

  std::string Token() const;
  const std::optional<std::string>& CursorState();
  Status Commit(std::optional<std::string_view> state);
  void Cancel();

  Received current;
  std::vector<TensorView> tensors;
  // The record of `current` that was last returned to the caller. It is null if the batch was
  // returned as a whole, and Token() then gives the batch's token.
  const RecordView* handed_out = nullptr;

  Status status;
  bool finished = false;
  int64_t cardinality = kUnknownCardinality;
  uint64_t missed = 0;
  uint64_t skipped = 0;
  uint32_t window_length = 0;

 private:
  Stream(const ClientOptions& options, wire::Read read, ipc::Wakeup wakeup);

  // Waits for the next reply, and reconnects if necessary.
  Status Await();
  Status AwaitOnce();
  Status TakeOpened();
  Status ViewTensors();
  void MoveTo(const std::string& token, uint64_t records, uint64_t newly_missed);

  ipc::Wakeup wakeup_;
  std::atomic<bool> cancelled_ = false;
  Channel channel_;
  Channel commits_;
  // This is kept up to date as the request that would resume the read after the current batch.
  wire::Request request_;
  uint32_t credit_used_ = 0;
  std::optional<std::string> cursor_state_;
  // What has come of a large state, before the read is open.
  std::string state_parts_;
  bool state_was_asked_for_ = false;
  // This is set once a `follow` read has had a reply. It then waits without probing the daemon, so
  // that an idle daemon is not woken.
  bool waits_for_records_ = false;
  bool ended_ = false;
};

}  // namespace exampled
