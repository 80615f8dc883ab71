#include "daemon/runtime/log.h"

#include <chrono>
#include <mutex>

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include "base/text.h"
#include "daemon/runtime/systemd.h"

namespace exampled::daemon {

namespace {

bool journal = false;

}  // namespace

void StartLogging() {
  spdlog::set_default_logger(spdlog::stderr_color_mt("exampled"));
  journal = LogsToJournal();
  spdlog::set_pattern(journal ? "%v" : "%Y-%m-%d %H:%M:%S.%e %^%l%$: %v");
}

void LogLine(Severity severity, std::string_view message) {
  constexpr spdlog::level::level_enum kLevels[] = {spdlog::level::info, spdlog::level::warn,
                                                   spdlog::level::err};
  constexpr const char* kPriorities[] = {"<6>", "<4>", "<3>"};
  const auto index = static_cast<int>(severity);
  spdlog::log(kLevels[index], (journal ? kPriorities[index] : "") + Printable(message));
}

void LogSparingly(Severity severity, std::string_view message) {
  constexpr int kLinesPerMinute = 20;
  static std::mutex mutex;
  static std::chrono::steady_clock::time_point minute_ends;
  static int lines = 0;
  const std::lock_guard lock(mutex);
  if (const auto now = std::chrono::steady_clock::now(); now >= minute_ends) {
    minute_ends = now + std::chrono::minutes(1);
    lines = 0;
  }
  if (lines > kLinesPerMinute) return;
  LogLine(severity,
          lines++ < kLinesPerMinute ? message : "more of this minute's problems go unlogged");
}

}  // namespace exampled::daemon
