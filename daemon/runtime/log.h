// The daemon's log, on standard error. Never give it an example.
#pragma once

#include <string_view>
#include <utility>

#include <fmt/core.h>

namespace exampled::daemon {

enum class Severity { kInfo, kWarning, kError };

void StartLogging();

// Control characters are escaped, so that nobody's text can forge a line.
void LogLine(Severity severity, std::string_view message);

template <typename... Args>
void Log(Severity severity, fmt::format_string<Args...> format, Args&&... args) {
  LogLine(severity, fmt::format(format, std::forward<Args>(args)...));
}

// For what a client or a failing disk can cause without end: at most 20 lines a minute.
void LogSparingly(Severity severity, std::string_view message);

}  // namespace exampled::daemon
