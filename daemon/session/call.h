#pragma once

#include <coroutine>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>
#include <exampled/record_view.h>

#include "daemon/runtime/fifo_gate.h"
#include "daemon/runtime/task.h"
#include "daemon/session/session_context.h"
#include "exampled/proto/protocol.pb.h"
#include "ipc/server/connection.h"

namespace exampled::daemon {

class Session;

// A parsed request, with the frame that its records point into.
struct Incoming {
  ipc::Frame frame;
  wire::Request request;
  std::vector<RecordView> records;

  size_t bytes() const { return frame.bytes().size() + records.size() * sizeof(RecordView); }
};

// One request in progress. It is the handler's interface to the client and to the storage threads,
// and lives until the final reply is sent.
class Call {
 public:
  Call(Session& session, Incoming incoming) : session_(session), incoming_(std::move(incoming)) {}
  Call(const Call&) = delete;

  wire::Request& request() { return incoming_.request; }
  std::span<const RecordView> records() const { return incoming_.records; }
  // Returns null unless the request is an append with a source.
  storage::Pipeline* pipeline() const { return pipeline_.get(); }
  const ipc::Peer& peer() const;

  // Returns the final reply, which is sent when the handler returns OK, unless it is left empty. If
  // the handler fails, anything set in its `error` field is sent with the status.
  wire::Reply& reply() { return reply_; }

  // These send replies ahead of the final one.
  void Send(wire::Reply reply);
  void SendFrames(std::string frames);
  void SendNotices(const std::vector<std::string>& texts);
  // HoldNotices() buffers notices until ReleaseNotices() is called or the final reply is due.
  void HoldNotices() { held_notices_.emplace(); }
  void ReleaseNotices();

  // Moves the connection to the back of the MemoryBudget's eviction order.
  void NoteProgress();
  // Tells the MemoryBudget how much memory the handler now keeps between waits.
  void SetMemoryUsage(size_t bytes);

  // Returns whether the connection's unsent output is small enough to produce more.
  bool can_send() const;

  // Runs `work` on a read thread, once can_send() holds. A connection's calls do this one at a
  // time, which bounds its memory and its share of the threads.
  Task Read(ReadWork work);

  // Waits for this call's turn to change the store. A connection's changes run in the order in
  // which they were sent: the next starts when this one calls ReleaseChangeGate() or its handler
  // returns.
  Task AcquireChangeGate();
  void ReleaseChangeGate() { change_ticket_.reset(); }
  // Returns the connection's lane on the write thread, for a change that takes several steps.
  Lane* lane() const;
  // Queues the last step of a change on the write thread, and ends the turn. The step runs even if
  // the client disconnects meanwhile.
  Task Write(WriteWork work);
  // Works like Write(), for a step that removes data.
  Task Remove(WriteWork work);

  // Waits until `done` returns true, checking again after each Wake(). Fails if the call is
  // cancelled.
  Task Until(absl::FunctionRef<bool()> done);
  void Wake();
  const Status& cancelled() const { return cancelled_; }

  // The number of further batches that the client is ready to receive (flow control).
  uint64_t credit = 0;

 private:
  friend class Session;
  void Cancel(const Status& reason);

  Session& session_;
  Incoming incoming_;
  wire::Reply reply_;
  std::shared_ptr<storage::Pipeline> pipeline_;
  std::optional<FifoGate::Ticket> change_ticket_;
  std::optional<std::vector<std::string>> held_notices_;
  size_t memory_bytes_ = 0;
  Status cancelled_;
  std::coroutine_handle<> waiter_;
};

}  // namespace exampled::daemon
