#include "cli/terminal.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <iostream>
#include <mutex>

#include "base/text.h"

namespace exampled::cli {
namespace {

using namespace std::chrono_literals;

constexpr int kBarWidth = 20;

// Writes in place of the progress line, if one is showing.
void Show(std::string_view text, bool is_progress) {
  static std::mutex mutex;
  static bool showing_progress = false;
  const std::lock_guard lock(mutex);
  const std::string line =
      (std::exchange(showing_progress, is_progress) ? "\r\x1b[K" : "") + std::string(text);
  std::fwrite(line.data(), 1, line.size(), stderr);
}

std::string Bar(uint64_t done, uint64_t total) {
  if (total == 0) return "";
  const double share = std::min(1.0, static_cast<double>(done) / static_cast<double>(total));
  return fmt::format("[{:{}}] {:3.0f}% ", std::string(static_cast<size_t>(share * kBarWidth), '#'),
                     kBarWidth, share * 100);
}

}  // namespace

void ClearProgress() { Show("", false); }

void Say(std::string_view message) { Show(fmt::format("examplectl: {}\n", message), false); }

Status Confirm(std::string_view question) {
  if (::isatty(STDIN_FILENO) == 0) {
    return FailedPrecondition("there is no terminal to ask on; add --yes to go ahead");
  }
  Show(fmt::format("{} [y/N] ", question), false);
  std::string answer;
  std::getline(std::cin, answer);
  if (answer == "y" || answer == "Y" || answer == "yes") return OkStatus();
  return Cancelled("nothing was changed");
}

Progress::Progress(std::string verb, bool wanted, std::string noun)
    : verb_(std::move(verb)),
      noun_(std::move(noun)),
      enabled_(wanted && ::isatty(STDERR_FILENO) != 0),
      next_draw_(start_ + 300ms) {}

Progress::~Progress() { ClearProgress(); }

std::optional<double> Progress::TakeTurn() {
  if (!enabled_ || Clock::now() < next_draw_) return std::nullopt;
  next_draw_ = Clock::now() + 100ms;
  return std::chrono::duration<double>(Clock::now() - start_).count();
}

void Progress::Update(uint64_t count, uint64_t done, std::optional<uint64_t> total) {
  const std::optional<double> seconds = TakeTurn();
  if (!seconds) return;
  Show(fmt::format("{} {}{}, {}/s", verb_, Bar(done, total.value_or(0)), Plural(count, noun_),
                   Commas(static_cast<uint64_t>(static_cast<double>(count) / *seconds))),
       true);
}

void Progress::Update(uint64_t done, uint64_t total) {
  if (const std::optional<double> seconds = TakeTurn())
    Show(fmt::format("{} {}{:.0f} s", verb_, Bar(done, total), *seconds), true);
}

}  // namespace exampled::cli
