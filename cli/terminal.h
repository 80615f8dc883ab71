// Everything that goes to standard error: messages, questions and progress.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/status.h"

namespace exampled::cli {

// Prints "examplectl: MESSAGE". It is safe to call from any thread, and while a Progress is shown.
void Say(std::string_view message);

// Erases the line of any Progress, so that other output can take its place.
void ClearProgress();

// Asks a yes-or-no question, and returns OK for yes. If standard input is not a terminal, it fails
// with a message that suggests --yes.
Status Confirm(std::string_view question);

// A progress line that is redrawn in place. It appears only on a terminal, and only after the work
// has taken a moment.
class Progress {
 public:
  Progress(std::string verb, bool wanted, std::string noun = "record");
  Progress(const Progress&) = delete;
  ~Progress();

  // Updates the line, cheaply enough to call for every batch. `count` is the number shown. `done`
  // and `total` give the length of the bar, and may be in any one unit.
  void Update(uint64_t count, uint64_t done, std::optional<uint64_t> total);
  // Does the same for work with nothing to count, and shows the time that it has taken instead. A
  // `total` of 0 is unknown.
  void Update(uint64_t done, uint64_t total);

 private:
  using Clock = std::chrono::steady_clock;

  // Returns the seconds since the start if it is time to draw.
  std::optional<double> TakeTurn();

  std::string verb_;
  std::string noun_;
  bool enabled_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_draw_;
};

}  // namespace exampled::cli
