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

// One request, from its frame to its final reply, as its handler sees it.
class Call {
 public:
  Call(Session& session, Incoming incoming) : session_(session), incoming_(std::move(incoming)) {}
  Call(const Call&) = delete;

  wire::Request& request() { return incoming_.request; }
  std::span<const RecordView> records() const { return incoming_.records; }
  // Null unless the request is an append with a source.
  storage::Pipeline* pipeline() const { return pipeline_.get(); }
  const ipc::Peer& peer() const;

  // Sent when the handler returns OK, unless it is left empty. If the handler fails, anything set
  // in its `error` goes out with the status.
  wire::Reply& reply() { return reply_; }

  // Replies that come before the final one.
  void Send(wire::Reply reply);
  void SendFrames(std::string frames);
  void SendNotices(const std::vector<std::string>& texts);
  // Keeps notices back from one of these calls to the other, or to the final reply.
  void HoldNotices() { held_notices_.emplace(); }
  void ReleaseNotices();

  // Puts its connection last among those that the MemoryBudget may close.
  void NoteProgress();
  // Says how much memory its handler now keeps between waits, for the MemoryBudget.
  void Hold(size_t bytes);

  // Whether the client has taken most of what it was sent.
  bool has_room() const;

  // Runs on a reading thread, once it has room. A connection's
  // calls take turns at this, which bounds its memory and its share of the threads.
  Task Read(ReadWork work);

  // A connection's changes take turns. A change's handler starts once it has the turn, and the next
  // change starts when this one ends its turn or returns.
  Task AwaitTurn();
  void EndTurn() { turn_.reset(); }
  // The connection's lane on the write thread, for a change that takes several steps.
  Lane* lane() const;
  // Queues the last step of a change on the write thread, and ends the turn. The step runs even if
  // the client leaves meanwhile.
  Task Write(WriteWork work);
  // The same for a step that removes something.
  Task Remove(WriteWork work);

  // Waits until `done` holds, asking again after each Wake(). Fails if the call is cancelled.
  Task Until(absl::FunctionRef<bool()> done);
  void Wake();
  const Status& cancelled() const { return cancelled_; }

  // Batches that the client is ready for.
  uint64_t credit = 0;

 private:
  friend class Session;
  void Cancel(const Status& reason);

  Session& session_;
  Incoming incoming_;
  wire::Reply reply_;
  std::shared_ptr<storage::Pipeline> pipeline_;
  std::optional<FifoGate::Ticket> turn_;
  std::optional<std::vector<std::string>> held_notices_;
  size_t held_ = 0;
  Status cancelled_;
  std::coroutine_handle<> waiter_;
};

}  // namespace exampled::daemon
