#pragma once

#include <functional>

namespace exampled::cli {

// A scoped handler for SIGINT and SIGTERM. The first such signal lets the command finish cleanly,
// and the same signal again ends the program. Only one Interrupt may exist at a time.
class Interrupt {
 public:
  // `stop` runs in the signal handler.
  explicit Interrupt(std::function<void()> stop);
  Interrupt(const Interrupt&) = delete;
  ~Interrupt();

  // Runs `stop` as a signal would, if an Interrupt exists. It may be called from any thread.
  static void Trigger();
  static bool Signalled();

  // If a signal was caught, raises it again, so that the program dies of it as its sender expects.
  static void Reraise();
};

}  // namespace exampled::cli
