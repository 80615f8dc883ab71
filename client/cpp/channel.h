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

// A reply, with the frame that its records point into.
struct Received {
  ipc::Frame frame;
  wire::Reply reply;
  std::vector<RecordView> records;
  // The frame that follows a TensorBatch.
  ipc::Frame buffer;
};

// A conversation with the daemon, and the patience to start it again. UNAVAILABLE from any call
// means that the connection is gone.
class Channel {
 public:
  explicit Channel(ClientOptions options) : options_(std::move(options)) {}

  const ClientOptions& options() const { return options_; }
  bool connected() const { return socket_.has_value(); }

  // One attempt, with the handshake. Does nothing if it is connected. The bell cancels it.
  Status Connect(const ipc::Wakeup* wakeup = nullptr);
  void Disconnect() { socket_.reset(); }

  // A failure shows in the next Receive, after any replies that came before it. Returns
  // false if the daemon cannot have got all of it.
  bool Send(std::string_view frames);

  // False if the deadline passed or the bell rang. A notice has been passed on to the user.
  StatusOr<bool> Receive(Received& received, ipc::Deadline deadline = ipc::kNever,
                         const ipc::Wakeup* wakeup = nullptr);

  // The same for a reply that may take any time. While it waits, it now and then checks on another
  // connection that the daemon still answers. False if the bell rang.
  StatusOr<bool> ReceiveWhileAlive(Received& received, const ipc::Wakeup* wakeup = nullptr);

  // Passes a warning on to the user.
  void Notify(std::string_view text) const;

  // Disconnects and waits a little, longer each time. Fails once the daemon has given no good reply
  // for `retry_for`.
  Status Backoff(const Status& cause, const ipc::Wakeup* wakeup = nullptr);

  // When to take a daemon that has not answered an append or a commit for gone.
  ipc::Deadline AnswerDeadline() const;
  // Disconnects after a timeout. That wait has used up `retry_for`, so the next Backoff fails.
  Status NotAnswering();

  enum class Retry {
    kAlways,
    kIfNotSent,
    kAlsoIfSlow,  // For requests that the daemon answers after one sync.
  };
  // Sends a request and returns its one reply; an Error becomes the status.
  StatusOr<Received> Call(wire::Request& request, Retry retry = Retry::kAlways);
  // `retried` is set if the frame may have reached the daemon more than once.
  StatusOr<Received> Call(std::string_view frame, Retry retry, bool& retried);

  static constexpr uint64_t kCallId = 1;

 private:
  // Connects and says Hello. False if no answer came before the deadline or the bell.
  StatusOr<bool> Handshake(ipc::Deadline deadline, const ipc::Wakeup* wakeup);
  // How long the daemon may be silent before it counts as frozen.
  std::chrono::milliseconds SilenceLimit() const;
  StatusOr<bool> ReceiveOne(Received& received, ipc::Deadline deadline, const ipc::Wakeup* wakeup);

  ClientOptions options_;
  std::optional<ipc::Socket> socket_;
  std::optional<ipc::Deadline> give_up_at_;
  std::chrono::milliseconds pause_{0};
  bool timed_out_ = false;
};

}  // namespace exampled
