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

}  // namespace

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

Progress::~Progress() { Show("", false); }

void Progress::Update(uint64_t count, uint64_t done, std::optional<uint64_t> total) {
  if (!enabled_ || Clock::now() < next_draw_) return;
  next_draw_ = Clock::now() + 100ms;
  const double seconds = std::chrono::duration<double>(Clock::now() - start_).count();
  std::string bar;
  if (total.value_or(0) != 0) {
    const double share = std::min(1.0, static_cast<double>(done) / static_cast<double>(*total));
    bar = fmt::format("[{:{}}] {:3.0f}% ", std::string(static_cast<size_t>(share * kBarWidth), '#'),
                      kBarWidth, share * 100);
  }
  Show(fmt::format("{} {}{}, {}/s", verb_, bar, Plural(count, noun_),
                   Commas(static_cast<uint64_t>(static_cast<double>(count) / seconds))),
       true);
}

}  // namespace exampled::cli
