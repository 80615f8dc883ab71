#pragma once

#include <functional>

namespace exampled::cli {

// While it lives, the first SIGINT or SIGTERM lets a command finish cleanly; a second ends it.
// There can be only one at a time.
class Interrupt {
 public:
  // `stop` runs in the signal handler.
  explicit Interrupt(std::function<void()> stop);
  Interrupt(const Interrupt&) = delete;
  ~Interrupt();

  // Has `stop` run as if for a signal, if there is an Interrupt. From any thread.
  static void Trigger();
  static bool Signalled();

  // If a signal came, ends the program by it, as its sender expects.
  static void PassOn();
};

}  // namespace exampled::cli
