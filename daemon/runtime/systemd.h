// Integration with systemd. These functions do nothing if systemd did not start the daemon.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "base/descriptor.h"
#include "base/status.h"

namespace exampled::daemon {

// A listening socket that systemd passed to the daemon (socket activation).
struct InheritedSocket {
  Descriptor socket;
  std::string path;
};
StatusOr<std::optional<InheritedSocket>> TakeInheritedSocket();

// Sends lines such as "READY=1" to systemd.
void Notify(const std::string& state);

std::optional<std::chrono::milliseconds> WatchdogTimeout();

bool LogsToJournal();

}  // namespace exampled::daemon
