#include "daemon/workers/sandbox/worker_process.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <optional>

#include "daemon/workers/sandbox/sandbox.h"

namespace exampled::daemon {
namespace {

constexpr rlim_t kMaxOpenFiles = 1024;
constexpr rlim_t kMaxNewTasks = 256;

std::vector<SupervisorPlan::Limit> Limits(const WorkerCommand& command) {
  // A core dump would hold private data. Unlike 0, a limit of 1 also stops a dump that is piped to
  // a program.
  std::vector<SupervisorPlan::Limit> limits = {{RLIMIT_CORE, 1}};
  if (command.max_memory_bytes != 0) {
    const rlim_t bytes = std::min<uint64_t>(command.max_memory_bytes, RLIM_INFINITY);
    limits.push_back({RLIMIT_AS, bytes});
  }
  if (command.sandbox == SandboxMode::kOff) return limits;
  limits.push_back({RLIMIT_FSIZE, 0});
  limits.push_back({RLIMIT_NOFILE, kMaxOpenFiles});
  // RLIMIT_NPROC counts all of the user's threads. The system's total is an upper bound on how many
  // the user already has.
  if (struct sysinfo system; ::sysinfo(&system) == 0) {
    limits.push_back({RLIMIT_NPROC, system.procs + kMaxNewTasks});
  }
  return limits;
}

StatusOr<Descriptor> MakeSocket(Descriptor& ours) {
  std::array<int, 2> ends;
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return SystemError(errno, "cannot make a socket");
  }
  ours = Descriptor(ends[0]);
  return Descriptor(ends[1]);
}

StatusOr<Descriptor> MakePipe(Descriptor& ours) {
  std::array<int, 2> ends;
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return SystemError(errno, "cannot make a pipe");
  ours = Descriptor(ends[0]);
  return Descriptor(ends[1]);
}

StatusOr<pid_t> ForkSupervisor(const SupervisorPlan& plan) {
  // The daemon's signal handlers must not run in the child.
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t supervisor = ::fork();
  if (supervisor == 0) RunSupervisor(plan);
  const int error = errno;
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (supervisor < 0) return SystemError(error, "cannot make a process");
  return supervisor;
}

}  // namespace

Status WorkerProcess::Start(const WorkerCommand& command, std::string_view input_frame) {
  RETURN_IF_ERROR(CheckWorkerCommand(command));
  std::optional<Sandbox> sandbox;
  if (command.sandbox != SandboxMode::kOff) {
    ASSIGN_OR_RETURN(sandbox, Sandbox::Prepare(command));
  }
  const Descriptor input(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  if (!input) return SystemError(errno, "cannot open /dev/null");
  ASSIGN_OR_RETURN(const Descriptor output, MakePipe(output_));
  ASSIGN_OR_RETURN(const Descriptor socket, MakeSocket(socket_));
  ASSIGN_OR_RETURN(const Descriptor control, MakeSocket(control_));
  for (const int fd : {output_.get(), socket_.get()}) ::fcntl(fd, F_SETFL, O_NONBLOCK);
  ipc::WidenSendBuffer(socket.get());
  if (::send(socket_.get(), input_frame.data(), input_frame.size(), MSG_NOSIGNAL) !=
      std::ssize(input_frame)) {
    return InvalidArgument("its input does not fit in a socket; shorten its population or task");
  }
  ::shutdown(socket_.get(), SHUT_WR);

  SupervisorPlan plan = {.limits = Limits(command),
                         .sandbox = sandbox ? &*sandbox : nullptr,
                         .deadline = ipc::After(command.timeout),
                         .input = input.get(),
                         .output = output.get(),
                         .socket = socket.get(),
                         .control = control.get()};
  for (const std::string& argument : command.argv) plan.argv.push_back(argument.c_str());
  plan.argv.push_back(nullptr);
  ASSIGN_OR_RETURN(supervisor_, ForkSupervisor(plan));
  return OkStatus();
}

WorkerExit WorkerProcess::Stop() {
  if (supervisor_ < 0) return exit_;
  ::shutdown(control_.get(), SHUT_WR);
  while (::waitpid(supervisor_, nullptr, 0) < 0 && errno == EINTR) {
  }
  supervisor_ = -1;
  // A worker that could not start sent its own report before the supervisor's, so we read the
  // first.
  if (::recv(control_.get(), &exit_, sizeof exit_, MSG_DONTWAIT) != sizeof exit_) exit_ = {};
  return exit_;
}

}  // namespace exampled::daemon
