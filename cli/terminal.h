// Everything that goes to standard error: messages, questions and progress.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/status.h"

namespace exampled::cli {

// "examplectl: MESSAGE". Safe from any thread, and beside a Progress.
void Say(std::string_view message);

// Asks on a terminal. Anywhere else it fails, and points to --yes.
Status Confirm(std::string_view question);

// One line that is redrawn, on a terminal only, once the work has taken a moment.
class Progress {
 public:
  Progress(std::string verb, bool wanted, std::string noun = "record");
  Progress(const Progress&) = delete;
  ~Progress();

  // Cheap enough for every batch. `done` and `total` are in any one unit.
  void Update(uint64_t count, uint64_t done, std::optional<uint64_t> total);

 private:
  using Clock = std::chrono::steady_clock;

  std::string verb_;
  std::string noun_;
  bool enabled_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_draw_;
};

}  // namespace exampled::cli
