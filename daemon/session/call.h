#pragma once

#include <atomic>
#include <chrono>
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

// A parsed request, with the frame that its records point into if it has any.
struct Incoming {
  // The size of the frame as it arrived, and of `records`.
  size_t bytes = 0;
  ipc::Frame frame;
  wire::Request request;
  std::vector<RecordView> records;
};

// One request in progress. It is the handler's interface to the client and to the storage threads,
// and lives until the final reply is sent.
class Call {
 public:
  Call(Session& session, Incoming incoming);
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

  // Tells the client how far the call has come, if it has asked and was not told just now.
  void SendProgress(uint64_t done, uint64_t total);

  // Waits until the handler may hold this much memory in all. Fails if max_daemon_memory is too
  // small for that, in words that start with `what`.
  Task Reserve(uint64_t bytes, std::string_view what);
  // Tells the MemoryBudget how much the handler holds now, which replaces any reservation.
  void SetMemoryUsage(size_t bytes) { work_memory_.Set(bytes); }
  const MemoryLimits& limits() const;

  // Returns whether the connection's unsent output is small enough to produce more.
  bool can_send() const;

  // Runs `work` on a read thread, once can_send() holds and `memory` is reserved. A connection's
  // calls do this one at a time, which bounds its memory and its share of the threads.
  Task Read(ReadWork work, size_t memory = 0);

  // These two are for `work` that goes on while its earlier output is sent, since handing the
  // thread back would leave it idle for a while. MayGoOn() returns whether the client keeps up, and
  // nobody else waits for the thread or for memory.
  bool MayGoOn(size_t output_bytes) const;
  void SendFromReadThread(std::string frames);

  // Waits for this call's turn to change the store. A connection's changes run in the order in
  // which they were sent: the next starts when this one calls ReleaseChangeGate() or its handler
  // returns.
  Task AcquireChangeGate();
  void ReleaseChangeGate() { change_ticket_.reset(); }
  // Returns the connection's lane on the write thread, for a change that takes several steps.
  Lane* lane() const;
  // Queues the last step of a change on the write thread, and ends the turn. The step runs even if
  // the client disconnects meanwhile. See WriteThread::Write for `delay`.
  Task Write(WriteWork work, std::chrono::milliseconds delay = {});
  // Works like Write(), for a step that removes data.
  Task Remove(WriteWork work);

  // Runs a step on the write thread that changes nothing that users see, and so needs no turn.
  Task WriteAside(WriteWork work);

  // Waits until `done` returns true, checking again after each Wake(). Fails if the call is
  // cancelled.
  Task Until(absl::FunctionRef<bool()> done);
  void Wake();
  const Status& cancelled() const { return cancelled_; }

  // The number of further batches that the client is ready to receive (flow control).
  std::atomic<uint64_t> credit = 0;

 private:
  friend class Session;
  void Cancel(const Status& reason);

  Session& session_;
  Incoming incoming_;
  wire::Reply reply_;
  std::shared_ptr<storage::Pipeline> pipeline_;
  std::optional<FifoGate::Ticket> change_ticket_;
  std::optional<std::vector<std::string>> held_notices_;
  // The request's memory is busy on the write thread, and the handler's unless it is in Until().
  MemoryBudget::Allocation request_memory_;
  MemoryBudget::Allocation work_memory_;
  std::chrono::milliseconds progress_due_{0};
  Status cancelled_;
  // The bytes on their way from a read thread to the loop, and whether that thread should stop.
  std::atomic<size_t> in_transit_ = 0;
  std::atomic<bool> must_yield_ = false;
  std::coroutine_handle<> waiter_;
};

}  // namespace exampled::daemon
