// The daemon's dealings with systemd. Each does nothing where systemd is not in charge.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "base/descriptor.h"
#include "base/status.h"

namespace exampled::daemon {

struct InheritedSocket {
  Descriptor socket;
  std::string path;
};
StatusOr<std::optional<InheritedSocket>> TakeInheritedSocket();

// Lines such as "READY=1".
void Notify(const std::string& state);

std::optional<std::chrono::milliseconds> WatchdogTimeout();

bool LogsToJournal();

}  // namespace exampled::daemon
