// The daemon's log, which goes to standard error. Examples are private and must never be logged.
#pragma once

#include <string_view>
#include <utility>

#include <fmt/format.h>

namespace exampled::daemon {

enum class Severity { kInfo, kWarning, kError };

void StartLogging();

// Writes one line. Control characters are escaped, so that untrusted text cannot forge a line.
void LogLine(Severity severity, std::string_view message);

template <typename... Args>
void Log(Severity severity, fmt::format_string<Args...> format, Args&&... args) {
  LogLine(severity, fmt::format(format, std::forward<Args>(args)...));
}

// Logs with a rate limit of 20 lines a minute, shared by all callers. Use it for messages that a
// client or a failing disk can trigger repeatedly.
void LogSparingly(Severity severity, std::string_view message);

}  // namespace exampled::daemon
