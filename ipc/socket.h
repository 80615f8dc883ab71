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

// Saturates at kNever.
Deadline After(std::chrono::milliseconds wait);

// Refuses a path that does not fit, which the kernel would cut short.
Status MakeAddress(const std::string& path, sockaddr_un& address);

// Ends a wait in another thread.
class Wakeup {
 public:
  static StatusOr<Wakeup> Make();

  // Safe in a signal handler. It stays rung until Reset().
  void Signal() const;
  void Reset() const;
  int fd() const { return fd_.get(); }

 private:
  explicit Wakeup(Descriptor fd) : fd_(std::move(fd)) {}

  Descriptor fd_;
};

// Returns false if the bell, which may be null, rang first.
bool SleepUntil(Deadline deadline, const Wakeup* wakeup);

// A connection that cannot be made, or that is lost, is UNAVAILABLE.
class Socket {
 public:
  static StatusOr<Socket> Connect(const std::string& path);
  explicit Socket(Descriptor fd);

  // DEADLINE_EXCEEDED, perhaps with part of the bytes sent, if the peer makes no room in time.
  Status Send(std::string_view bytes, Deadline deadline = kNever);

  // Absent if the deadline passed or the bell rang before a whole frame was there.
  StatusOr<std::optional<Frame>> Receive(Deadline deadline = kNever,
                                         const Wakeup* wakeup = nullptr);

  int fd() const { return fd_.get(); }

 private:
  Descriptor fd_;
  FrameDecoder decoder_;
  // Whether the last read took all there was, so that the next had better wait first.
  bool drained_ = false;
};

// Asks for a send buffer that holds a whole batch, so that the two ends take turns less often.
void WidenSendBuffer(int fd);

}  // namespace exampled::ipc
