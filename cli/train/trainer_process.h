// A running trainer, with all the processes that it starts.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "base/status.h"

namespace exampled::cli {

// The trainer runs in a session of its own, under a keeper process that adopts its orphans. The
// keeper ends all of them when the trainer exits, when it is told to, and when this process dies.
//
// While this object exists, the signals that ask a program to end, and SIGUSR1 and SIGUSR2, go to
// the trainer's process group instead of this process. This process must have only one thread.
class TrainerProcess {
 public:
  // `grace` is how long the trainer has between a signal to end and SIGKILL.
  explicit TrainerProcess(std::chrono::milliseconds grace);
  TrainerProcess(const TrainerProcess&) = delete;
  ~TrainerProcess();

  // A command that cannot be run exits with 126 or 127, as in a shell.
  Status Start(const std::vector<std::string>& command);

  // Waits for at most `timeout`. Once all of the trainer's processes are gone, returns its exit
  // status, or 128 plus the signal that ended it.
  std::optional<int> Wait(std::chrono::milliseconds timeout);

  // Sends SIGTERM, and SIGKILL after the grace period.
  void Stop() const;

  // Returns the first signal that asked this process to end, or 0 if none has.
  int ending_signal() const { return ending_signal_; }

 private:
  const std::chrono::milliseconds grace_;
  sigset_t mask_before_ = {};
  pid_t keeper_ = -1;
  int ending_signal_ = 0;
};

}  // namespace exampled::cli
