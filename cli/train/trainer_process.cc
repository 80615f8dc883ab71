#include "cli/train/trainer_process.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/descendants.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/terminal.h"

namespace exampled::cli {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

bool AsksToEnd(int signal) {
  return signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGQUIT;
}

sigset_t WatchedSignals() {
  sigset_t signals;
  ::sigemptyset(&signals);
  for (const int signal : {SIGTERM, SIGCHLD, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2}) {
    // What the caller ignores, as nohup does, stays ignored.
    struct sigaction action = {};
    ::sigaction(signal, nullptr, &action);
    if (signal == SIGTERM || action.sa_handler != SIG_IGN) ::sigaddset(&signals, signal);
  }
  return signals;
}

// Returns a signal to pass on, or 0 after the timeout or a change in a child.
int AwaitSignal(milliseconds timeout) {
  const sigset_t signals = WatchedSignals();
  timespec time = {};
  time.tv_sec = timeout.count() / 1000;
  time.tv_nsec = static_cast<int>(timeout.count() % 1000) * 1'000'000L;
  const int signal = ::sigtimedwait(&signals, nullptr, &time);
  return signal < 0 || signal == SIGCHLD ? 0 : signal;
}

int ExitStatus(int wait_status) {
  return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}

[[noreturn]] void BecomeTrainer(const std::vector<std::string>& command, const sigset_t& mask) {
  ::setpgid(0, 0);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::signal(SIGPIPE, SIG_DFL);
  ::sigprocmask(SIG_SETMASK, &mask, nullptr);
  std::vector<const char*> argv(command.size() + 1);
  std::ranges::transform(command, argv.begin(), [](const auto& word) { return word.c_str(); });
  ::execvp(argv[0], const_cast<char* const*>(argv.data()));
  const int cause = errno;
  Say(Message(SystemError(cause, "cannot run " + Quote(command[0]))));
  ::_exit(cause == ENOENT ? 127 : 126);
}

// Passes signals on to the trainer's group until that is empty or its time is up, and returns the
// trainer's exit status. The rest of the group gets the grace period too, because a shell dies of
// SIGTERM at once, while the program that it started is still saving.
int Watch(pid_t trainer, milliseconds grace) {
  constexpr milliseconds kPollWhileEnding(20);
  std::optional<int> status;
  std::optional<Clock::time_point> deadline;
  while (!deadline || Clock::now() < *deadline) {
    int signal = AwaitSignal(deadline ? kPollWhileEnding : std::chrono::hours(24));
    int ended = 0;
    for (pid_t child; (child = ::waitpid(-1, &ended, WNOHANG)) > 0;) {
      if (child == trainer) status = ExitStatus(ended);
    }
    if (status && ::kill(-trainer, 0) != 0) return *status;
    if (status && !deadline) signal = SIGTERM;
    if (signal != 0) ::kill(-trainer, signal);
    if (AsksToEnd(signal) && !deadline) deadline = Clock::now() + grace;
  }
  Say(fmt::format("killing the trainer, which has not ended within {}", FormatDuration(grace)));
  return status.value_or(128 + SIGKILL);
}

[[noreturn]] void BecomeKeeper(const std::vector<std::string>& command, milliseconds grace,
                               const sigset_t& mask, pid_t parent) {
  // Outside the caller's session, the trainer gets each signal from the terminal only once.
  ::setsid();
  ::prctl(PR_SET_NAME, "trainer-keeper");
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  ::prctl(PR_SET_PDEATHSIG, SIGTERM);
  const pid_t trainer = ::getppid() == parent ? ::fork() : -1;
  if (trainer < 0) {
    Say(Message(SystemError(errno, "cannot start the trainer")));
    ::_exit(126);
  }
  if (trainer == 0) BecomeTrainer(command, mask);
  // Parent and child both call setpgid, so that the group exists whichever runs first.
  ::setpgid(trainer, trainer);
  const int status = Watch(trainer, grace);
  KillDescendants(trainer);
  ::_exit(status);
}

}  // namespace

TrainerProcess::TrainerProcess(milliseconds grace) : grace_(grace) {
  std::signal(SIGCHLD, SIG_DFL);
  const sigset_t signals = WatchedSignals();
  ::sigprocmask(SIG_BLOCK, &signals, &mask_before_);
}

TrainerProcess::~TrainerProcess() { ::sigprocmask(SIG_SETMASK, &mask_before_, nullptr); }

Status TrainerProcess::Start(const std::vector<std::string>& command) {
  const pid_t parent = ::getpid();
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  keeper_ = ::fork();
  if (keeper_ == 0) BecomeKeeper(command, grace_, mask_before_, parent);
  return keeper_ < 0 ? SystemError(errno, "cannot start the trainer") : OkStatus();
}

std::optional<int> TrainerProcess::Wait(milliseconds timeout) {
  if (const int signal = AwaitSignal(timeout); signal != 0) {
    ::kill(keeper_, signal);
    if (AsksToEnd(signal) && ending_signal_ == 0) ending_signal_ = signal;
  }
  int ended = 0;
  if (::waitpid(keeper_, &ended, WNOHANG) != keeper_) return std::nullopt;
  // If the keeper was killed, its processes have become ours.
  if (WIFSIGNALED(ended)) KillDescendants(keeper_);
  return ExitStatus(ended);
}

void TrainerProcess::Stop() const { ::kill(keeper_, SIGTERM); }

}  // namespace exampled::cli
