// Everything here runs in a fork of a multithreaded process, so it must not allocate, lock or use
// stdio.
#include "daemon/workers/sandbox/supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

#include "base/descendants.h"
#include "daemon/workers/sandbox/sandbox.h"

namespace exampled::daemon {
namespace {

// The worker inherits the descriptors below kControl.
constexpr int kControl = 4;
constexpr int kRuleset = 5;
constexpr int kDescriptors = 6;

constexpr std::array<const char*, 8> kEnvironment = {
    "EXAMPLED_WORKER_FD=3", "PATH=/usr/local/bin:/usr/bin:/bin", "HOME=/nonexistent",
    "LANG=C.UTF-8",
    // Without these, NumPy's BLAS, glibc and a JVM reserve more address space than the memory limit
    // allows. A JVM also needs leave to use an inherited descriptor. Its own options win over ours.
    "OMP_NUM_THREADS=1", "MALLOC_ARENA_MAX=2",
    "JDK_JAVA_OPTIONS=-XX:CompressedClassSpaceSize=128m -XX:ReservedCodeCacheSize=64m "
    "-XX:-UsePerfData --add-opens=java.base/java.io=ALL-UNNAMED",
    nullptr};

[[noreturn]] void Report(const WorkerExit& exit, int control = kControl) {
  ::_exit(::write(control, &exit, sizeof exit) < 0 ? 1 : 0);
}

void CloseFrom(int first) {
  if (::syscall(SYS_close_range, first, ~0U, 0) == 0) return;
  rlimit limit = {};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  for (rlim_t fd = first; fd < limit.rlim_cur; ++fd) ::close(fd);
}

// Gives the plan's descriptors their fixed numbers and closes all others, because the daemon's
// locks and connections must not outlive the daemon.
void ArrangeDescriptors(const SupervisorPlan& plan) {
  const bool has_ruleset = plan.sandbox != nullptr && plan.sandbox->ruleset() >= 0;
  const int ruleset = has_ruleset ? plan.sandbox->ruleset() : plan.input;
  std::array<int, kDescriptors> wanted = {plan.input,  plan.output,  plan.output,
                                          plan.socket, plan.control, ruleset};
  // They are first copied to higher numbers, since one may have the number that another needs.
  for (int& fd : wanted) {
    fd = ::fcntl(fd, F_DUPFD, kDescriptors);
    if (fd < 0) Report({WorkerExit::kNotStarted, errno}, plan.control);
  }
  for (int fd = 0; fd < kDescriptors; ++fd) ::dup3(wanted[fd], fd, fd < kControl ? 0 : O_CLOEXEC);
  CloseFrom(kDescriptors);
}

bool Lower(const SupervisorPlan::Limit& wanted) {
  rlimit limit = {};
  if (::getrlimit(wanted.resource, &limit) != 0) return false;
  limit.rlim_cur = limit.rlim_max = std::min(limit.rlim_max, wanted.value);
  return ::setrlimit(wanted.resource, &limit) == 0;
}

[[noreturn]] void BecomeWorker(const SupervisorPlan& plan, pid_t supervisor) {
  ::umask(077);
  // no_new_privs is set even without a sandbox, because the supervisor could not kill a setuid
  // program.
  if (::setpgid(0, 0) != 0 || ::chdir("/") != 0 || ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      ::prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || ::getppid() != supervisor ||
      !std::all_of(plan.limits.begin(), plan.limits.end(), Lower)) {
    Report({WorkerExit::kNotStarted, errno});
  }
  if (plan.sandbox != nullptr && !plan.sandbox->Enter(kRuleset)) {
    Report({WorkerExit::kNotConfined, errno});
  }
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  ::execve(plan.argv[0], const_cast<char* const*>(plan.argv.data()),
           const_cast<char* const*>(kEnvironment.data()));
  Report({WorkerExit::kNotStarted, errno});
}

// Waits until the worker exits, the deadline passes or the daemon hangs up. It leaves the worker
// unreaped, so that its pid, which is also its process group's id, cannot be reused.
WorkerExit Watch(pid_t worker, int child_signals, ipc::Deadline deadline) {
  while (true) {
    siginfo_t child = {};
    ::waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT);
    if (child.si_pid == worker) {
      return {child.si_code == CLD_EXITED ? WorkerExit::kExited : WorkerExit::kSignalled,
              child.si_status};
    }
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    if (left.count() <= 0) return {WorkerExit::kTimedOut};
    if (child.si_pid != 0) ::waitpid(child.si_pid, nullptr, 0);
    std::array<pollfd, 2> polled{{{kControl, POLLIN}, {child_signals, POLLIN}}};
    ::poll(polled.data(), polled.size(),
           child.si_pid != 0 ? 0 : std::min<int64_t>(left.count(), 1 << 30));
    if (polled[0].revents != 0) return {WorkerExit::kSignalled, SIGKILL};
    signalfd_siginfo signal;
    while (::read(child_signals, &signal, sizeof signal) > 0) {
    }
  }
}

}  // namespace

void RunSupervisor(const SupervisorPlan& plan) {
  ArrangeDescriptors(plan);
  // With its own session and name, the supervisor survives a signal sent to the daemon's process
  // group or name.
  ::setsid();
  ::prctl(PR_SET_NAME, "worker-keeper");
  const struct sigaction by_default = {};
  for (int signal = 1; signal < NSIG; ++signal) ::sigaction(signal, &by_default, nullptr);

  sigset_t children;
  ::sigemptyset(&children);
  ::sigaddset(&children, SIGCHLD);
  const int child_signals = ::signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK);
  const pid_t supervisor = ::getpid();
  // qemu-user does not know this option. There, only the worker's process group gets killed.
  const bool ready =
      child_signals >= 0 && (::prctl(PR_SET_CHILD_SUBREAPER, 1) == 0 || errno == EINVAL);
  const pid_t worker = ready ? ::_Fork() : -1;
  if (worker < 0) Report({WorkerExit::kNotStarted, errno});
  if (worker == 0) BecomeWorker(plan, supervisor);
  // Parent and child both call setpgid, so that the group exists whichever runs first.
  ::setpgid(worker, worker);
  for (int fd = 0; fd < kControl; ++fd) ::close(fd);

  const WorkerExit exit = Watch(worker, child_signals, plan.deadline);
  KillDescendants(worker);
  Report(exit);
}

}  // namespace exampled::daemon
