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

// The state of one client's connection: its handshake, its open calls, and its resource limits.
class Session : private ipc::Connection::Handler {
 public:
  // `on_end` is called from the loop once the connection is closed and its last call has finished.
  // It may destroy the session.
  Session(SessionContext& context, std::unique_ptr<ipc::Connection> connection, ipc::Peer peer,
          ipc::Callback on_end);
  ~Session() override;

  // Starts serving. If `admission` is an error, it sends that to the client and ends instead.
  void Start(const Status& admission);

  // Shuts the session down gracefully. It stops reading requests, cancels the calls that are
  // waiting, lets accepted changes finish and be answered, sends `reason`, and closes.
  void End(const Status& reason);

  // Ends the calls, or the whole session, that the peer is no longer allowed. Call it after a
  // reload.
  void Reauthorize();

 private:
  friend class Call;

  void OnFrame(ipc::Frame frame) override;
  void OnLargeFrame(size_t bytes) override;
  void OnBadFrame(const Status& problem) override;
  void OnSent() override;
  void OnClosed() override;

  Status Accept(Incoming incoming);
  Status HandleHello(const Incoming& incoming);
  Detached Run(Incoming incoming);
  void Send(std::string frames);
  void ReportMemory();
  void Evict();
  // Applies or releases backpressure, and advances the shutdown if the session is ending.
  void UpdateState();
  void UpdateAfter(std::chrono::milliseconds delay);

  SessionContext& context_;
  std::unique_ptr<ipc::Connection> connection_;
  ipc::Peer peer_;
  ipc::Callback on_end_;
  ipc::Timer deadline_;
  // Runs UpdateState() where no event of this connection would.
  ipc::Timer update_;
  std::unordered_map<uint64_t, Call*> calls_;
  // Work for the read threads passes this gate, which keeps samples and priorities in order.
  FifoGate read_gate_;
  // Changes pass this gate, and then the write thread's lane, in the order in which they were sent.
  FifoGate change_gate_;
  Lane lane_;
  Pipelines pipelines_;
  size_t streams_ = 0;
  size_t request_bytes_ = 0;
  MemoryBudget::Share memory_;
  // The memory of the frame that is arriving, and of those that are not sent yet.
  MemoryBudget::Allocation incoming_{memory_};
  MemoryBudget::Allocation outgoing_{memory_};
  bool got_hello_ = false;
  Status ending_;
  bool sent_final_error_ = false;
  bool closed_ = false;
};

}  // namespace exampled::daemon
