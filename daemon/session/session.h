#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>

#include "daemon/runtime/fifo_gate.h"
#include "daemon/runtime/task.h"
#include "daemon/session/pipelines.h"
#include "daemon/session/session_context.h"
#include "ipc/server/connection.h"

namespace exampled::daemon {

class Call;
struct Incoming;

// One client's connection: its handshake, its open calls, and the bounds on what it can cost.
class Session : private ipc::Connection::Handler {
 public:
  // `on_end` comes from the loop once the connection is closed and its last call is over, and may
  // destroy the session.
  Session(SessionContext& context, std::unique_ptr<ipc::Connection> connection, ipc::Peer peer,
          ipc::Callback on_end);
  ~Session() override;

  // Starts serving; or, given an error, says that to the client and ends.
  void Start(const Status& admission);

  // Takes no more requests, ends those that wait, lets accepted changes finish and be answered,
  // says why, and closes.
  void End(const Status& reason);

  // After a reload: ends the calls, or the session, that its peer may no longer have.
  void Reauthorize();

 private:
  friend class Call;

  void OnFrame(ipc::Frame frame) override;
  void OnFrameBegun() override { ReportMemory(); }
  void OnBadFrame(const Status& problem) override;
  void OnSent() override;
  void OnClosed() override;

  Status Accept(Incoming incoming);
  Status HandleHello(const Incoming& incoming);
  Detached Run(Incoming incoming);
  void Send(std::string frames);
  void ReportMemory();
  void Evict();
  // Pauses, resumes, closes or ends, as the state now calls for.
  void UpdateState();

  SessionContext& context_;
  std::unique_ptr<ipc::Connection> connection_;
  ipc::Peer peer_;
  ipc::Callback on_end_;
  ipc::Timer deadline_;
  std::unordered_map<uint64_t, Call*> calls_;
  FifoGate read_gate_;
  // Changes pass this gate, and then the write thread's lane, in the order in which they were sent.
  FifoGate change_gate_;
  Lane lane_;
  Pipelines pipelines_;
  size_t streams_ = 0;
  size_t request_bytes_ = 0;
  // What its calls hold, their requests included.
  size_t call_bytes_ = 0;
  MemoryBudget::Share memory_;
  bool got_hello_ = false;
  Status ending_;
  bool sent_final_error_ = false;
  bool closed_ = false;
};

}  // namespace exampled::daemon
