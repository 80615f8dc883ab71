#include "daemon/runtime/systemd.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cstdlib>
#include <cstring>

#include <systemd/sd-daemon.h>

namespace exampled::daemon {

StatusOr<std::optional<InheritedSocket>> TakeInheritedSocket() {
  const int count = ::sd_listen_fds(1);
  if (count <= 0) return std::nullopt;
  if (count != 1 || ::sd_is_socket_unix(SD_LISTEN_FDS_START, SOCK_STREAM, 1, nullptr, 0) <= 0) {
    return FailedPrecondition(
        "systemd must pass one listening Unix stream socket, and nothing else");
  }
  sockaddr_un address{};
  socklen_t size = sizeof address;
  ::getsockname(SD_LISTEN_FDS_START, reinterpret_cast<sockaddr*>(&address), &size);
  return InheritedSocket{Descriptor(SD_LISTEN_FDS_START),
                         {address.sun_path, ::strnlen(address.sun_path, sizeof address.sun_path)}};
}

void Notify(const std::string& state) { ::sd_notify(0, state.c_str()); }

std::optional<std::chrono::milliseconds> WatchdogTimeout() {
  uint64_t microseconds = 0;
  if (::sd_watchdog_enabled(0, &microseconds) <= 0) return std::nullopt;
  return std::chrono::milliseconds(microseconds / 1000);
}

bool LogsToJournal() {
  // Programs whose output is redirected inherit the variable too, so we check that it identifies
  // our standard error.
  const char* stream = std::getenv("JOURNAL_STREAM");
  struct stat error {};
  return stream != nullptr && ::fstat(STDERR_FILENO, &error) == 0 &&
         stream == fmt::format("{}:{}", error.st_dev, error.st_ino);
}

}  // namespace exampled::daemon
