#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <exampled/client.h>

#include "exampled/proto/protocol.pb.h"
#include "ipc/socket.h"

namespace exampled {

// A reply from the daemon, together with the frame that its records point into.
struct Received {
  ipc::Frame frame;
  wire::Reply reply;
  std::vector<RecordView> records;
  // The frame that follows a TensorBatch.
  ipc::Frame buffer;
};

// A connection to the daemon, with the timeouts and the backoff for reconnecting. UNAVAILABLE from
// any method means that the connection is gone.
class Channel {
 public:
  explicit Channel(ClientOptions options);

  const ClientOptions& options() const { return options_; }
  bool connected() const { return socket_.has_value(); }

  // Makes one attempt to connect and exchange Hellos, unless the channel is already connected.
  // Signalling `wakeup` cancels the attempt.
  Status Connect(const ipc::Wakeup* wakeup = nullptr);
  void Disconnect() { socket_.reset(); }

  // Fails if the daemon, which must have been connected to, would ignore the protocol's newer
  // fields. See Hello.knows_orderings.
  Status RequireOrderings() const;

  // Sends encoded frames. Returns false if the daemon cannot have received all of them. The error
  // itself comes from a later Receive, after any replies that arrived before it.
  bool Send(std::string_view frames);

  // Waits for a reply. Returns false if the deadline passed or `wakeup` was signalled. If the reply
  // is a Notice, it has already been passed to Notify.
  StatusOr<bool> Receive(Received& received, ipc::Deadline deadline = ipc::kNever,
                         const ipc::Wakeup* wakeup = nullptr);

  // Works like Receive, for a reply that may take any length of time. While it waits, it
  // periodically checks on another connection that the daemon still answers. Returns false if
  // `wakeup` was signalled.
  StatusOr<bool> ReceiveWhileAlive(Received& received, const ipc::Wakeup* wakeup = nullptr);

  // Makes Call ask the daemon for progress, and pass it to `report`.
  void set_on_progress(std::function<void(uint64_t, uint64_t)> report) {
    on_progress_ = std::move(report);
  }

  // Passes a warning on to the user.
  void Notify(std::string_view text) const;

  // Disconnects and sleeps, for longer each time. Fails once the daemon has sent no successful
  // reply for `retry_for`.
  Status Backoff(const Status& cause, const ipc::Wakeup* wakeup = nullptr);

  // Returns the deadline for the reply to an append or a commit that is sent now. A daemon that
  // misses it is treated as gone.
  ipc::Deadline AnswerDeadline() const;
  // Disconnects after a timeout, and returns the error for it. The wait has used up `retry_for`, so
  // the next Backoff fails.
  Status NotAnswering();

  // Says when Call may send a request again after its connection is lost.
  enum class Retry {
    kAlways,      // The request is safe to repeat.
    kIfNotSent,   // The request must not reach the daemon twice.
    kAlsoIfSlow,  // Like kAlways, but the reply takes one sync and is due by AnswerDeadline.
  };
  // Sends a request and returns its first reply other than a Notice. An Error becomes the status.
  StatusOr<Received> Call(wire::Request& request, Retry retry = Retry::kAlways);
  // Does the same for an encoded request. Sets `retried` if the frame may have reached the daemon
  // more than once.
  StatusOr<Received> Call(std::string_view frame, Retry retry, bool& retried);

  static constexpr uint64_t kCallId = 1;

 private:
  // Connects and sends Hello. Returns false if the deadline passed or `wakeup` was signalled before
  // the answer came.
  StatusOr<bool> Handshake(ipc::Deadline deadline, const ipc::Wakeup* wakeup);
  // Returns how long the daemon may be silent before it is treated as hung.
  std::chrono::milliseconds SilenceLimit() const;
  StatusOr<bool> ReceiveOne(Received& received, ipc::Deadline deadline, const ipc::Wakeup* wakeup);

  ClientOptions options_;
  std::function<void(uint64_t, uint64_t)> on_progress_;
  std::optional<ipc::Socket> socket_;
  std::optional<ipc::Deadline> give_up_at_;
  std::chrono::milliseconds pause_{0};
  bool timed_out_ = false;
  bool knows_orderings_ = false;
};

}  // namespace exampled
