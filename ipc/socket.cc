#include "ipc/socket.h"

#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include <exampled/limits.h>

#include "base/text.h"

namespace exampled::ipc {
namespace {

constexpr size_t kReplyBufferBytes = 16 << 10;
// The kernel passes a large frame on in pieces of 32 KB, and another frame usually follows. Being
// woken for each piece costs more than copying it, so we keep trying for this long before we sleep.
constexpr std::chrono::microseconds kSpinTime{200};

// Returns whether `fd` became ready before the deadline without `wakeup` being signalled. `fd` may
// be -1, and `wakeup` may be null.
bool Wait(int fd, short events, Deadline deadline, const Wakeup* wakeup, bool& woken) {
  std::array<pollfd, 2> polled{{{fd, events}, {wakeup != nullptr ? wakeup->fd() : -1, POLLIN}}};
  while (true) {
    const auto now = std::chrono::steady_clock::now();
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(std::max(deadline, now) - now);
    const int timeout = deadline == kNever ? -1 : std::min<int64_t>(left.count(), 1 << 30);
    if (::poll(polled.data(), polled.size(), timeout) > 0) {
      woken = polled[1].revents != 0;
      return !woken;
    }
    if (std::chrono::steady_clock::now() >= deadline) return false;
  }
}

Status Lost(int error) {
  if (error == 0 || error == EPIPE || error == ECONNRESET) {
    return Unavailable("the daemon closed the connection");
  }
  return Unavailable("the connection failed: {}", std::generic_category().message(error));
}

}  // namespace

Deadline After(std::chrono::milliseconds wait) {
  const Deadline now = std::chrono::steady_clock::now();
  return wait >= std::chrono::floor<std::chrono::milliseconds>(kNever - now) ? kNever : now + wait;
}

Status MakeAddress(const std::string& path, sockaddr_un& address) {
  address = {.sun_family = AF_UNIX};
  if (path.empty() || path.find('\0') != std::string::npos) {
    return InvalidArgument("{} is not a path for a socket", Quote(path));
  }
  if (path.size() >= sizeof address.sun_path) {
    return InvalidArgument("the socket's path {} has {} bytes; Linux allows {}", Quote(path),
                           path.size(), sizeof address.sun_path - 1);
  }
  path.copy(address.sun_path, path.size());
  return OkStatus();
}

StatusOr<Wakeup> Wakeup::Make() {
  Descriptor fd(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (!fd) return SystemError(errno, "cannot make an eventfd");
  return Wakeup(std::move(fd));
}

void Wakeup::Signal() const { ::eventfd_write(fd_.get(), 1); }

void Wakeup::Reset() const {
  eventfd_t count = 0;
  ::eventfd_read(fd_.get(), &count);
}

bool SleepUntil(Deadline deadline, const Wakeup* wakeup) {
  bool woken = false;
  Wait(-1, 0, deadline, wakeup, woken);
  return !woken;
}

StatusOr<Socket> Socket::Connect(const std::string& path) {
  sockaddr_un address;
  RETURN_IF_ERROR(MakeAddress(path, address));
  Descriptor fd(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (fd && ::connect(fd.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0) {
    return Socket(std::move(fd));
  }
  const int error = errno;
  if (error == ENOENT || error == ECONNREFUSED) {
    return Unavailable("no daemon is listening at {}; start exampled, or name its socket",
                       Printable(path));
  }
  if (error == EAGAIN) return Unavailable("the daemon at {} is not answering", Printable(path));
  return SystemError(error, "cannot connect to " + Printable(path));
}

Socket::Socket(Descriptor fd) : fd_(std::move(fd)), decoder_(kMaxReplyBytes, kReplyBufferBytes) {
  WidenSendBuffer(fd_.get());
}

Status Socket::Send(std::string_view bytes, Deadline deadline) {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(fd_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent < 0 && errno != EAGAIN && errno != EINTR) return Lost(errno);
    bytes.remove_prefix(std::max<ssize_t>(sent, 0));
    bool woken = false;
    if (!bytes.empty() && !Wait(fd_.get(), POLLOUT, deadline, nullptr, woken))
      return DeadlineExceeded("the peer is not reading");
  }
  return OkStatus();
}

StatusOr<std::optional<Frame>> Socket::Receive(Deadline deadline, const Wakeup* wakeup) {
  while (true) {
    if (auto frame = decoder_.Next(); !frame.ok() || *frame) return frame;
    if (drained_ && std::chrono::steady_clock::now() < std::min(spin_until_, deadline)) {
      ::sched_yield();
    } else if (bool woken = false; drained_ && !Wait(fd_.get(), POLLIN, deadline, wakeup, woken)) {
      return std::nullopt;
    }
    const std::span<char> room = decoder_.ReceiveBuffer();
    const ssize_t received = ::recv(fd_.get(), room.data(), room.size(), MSG_DONTWAIT);
    drained_ = received < std::ssize(room);
    if (received > 0) {
      decoder_.Received(received);
      if (room.size() > kReplyBufferBytes)
        spin_until_ = std::chrono::steady_clock::now() + kSpinTime;
    } else if (received == 0 || (errno != EAGAIN && errno != EINTR)) {
      return Lost(received == 0 ? 0 : errno);
    }
  }
}

void WidenSendBuffer(int fd) {
  const int bytes = kReadBatchBytes;
  ::setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &bytes, sizeof bytes);
}

}  // namespace exampled::ipc
