// The client's end of a connection. It needs no event loop, and leaves signals alone.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "base/status.h"
#include "ipc/frame_decoder.h"

struct sockaddr_un;

namespace exampled::ipc {

using Deadline = std::chrono::steady_clock::time_point;
inline constexpr Deadline kNever = Deadline::max();

// Returns the deadline that is `wait` from now, saturating at kNever.
Deadline After(std::chrono::milliseconds wait);

// Fills in `address`. Fails if the path is too long, rather than truncating it.
Status MakeAddress(const std::string& path, sockaddr_un& address);

// An eventfd with which one thread interrupts another's wait.
class Wakeup {
 public:
  static StatusOr<Wakeup> Make();

  // This is safe in a signal handler. The wakeup stays signalled until Reset().
  void Signal() const;
  void Reset() const;
  int fd() const { return fd_.get(); }

 private:
  explicit Wakeup(Descriptor fd) : fd_(std::move(fd)) {}

  Descriptor fd_;
};

// Sleeps until the deadline. Returns false if `wakeup`, which may be null, was signalled first.
bool SleepUntil(Deadline deadline, const Wakeup* wakeup);

// A blocking connection that sends bytes and receives frames. A connection that is refused or lost
// is reported as UNAVAILABLE.
class Socket {
 public:
  static StatusOr<Socket> Connect(const std::string& path);
  explicit Socket(Descriptor fd);

  // Fails with DEADLINE_EXCEEDED if the peer does not read in time. Some of the bytes may have been
  // sent by then.
  Status Send(std::string_view bytes, Deadline deadline = kNever);

  // Returns the next frame, or nothing if the deadline passed or `wakeup` was signalled before a
  // whole frame arrived.
  StatusOr<std::optional<Frame>> Receive(Deadline deadline = kNever,
                                         const Wakeup* wakeup = nullptr);

  int fd() const { return fd_.get(); }

 private:
  Descriptor fd_;
  FrameDecoder decoder_;
  // Whether the last read emptied the socket, in which case the next read polls first.
  bool drained_ = false;
  Deadline spin_until_;
};

// Asks for a send buffer that holds a whole batch, so that the two ends take turns less often.
void WidenSendBuffer(int fd);

}  // namespace exampled::ipc
