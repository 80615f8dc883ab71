#include "daemon/workers/sandbox/sandbox_filter.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <cerrno>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <string>

#include <absl/strings/str_split.h>
#include <seccomp.h>

#include "base/descriptor.h"

namespace exampled::daemon {
namespace {

// These calls reach no further than the process itself, its descriptors, and the files that
// the sandbox lets it read. They are listed by name because each architecture has only some of
// them. setsid and setpgid are left out so that one signal to the process group reaches every
// descendant.
constexpr const char* kAllowedCalls =
    // Descriptors.
    "read readv pread64 preadv preadv2 write writev lseek _llseek sendfile sendfile64 close "
    "close_range dup dup2 dup3 pipe pipe2 eventfd eventfd2 flock fadvise64 fadvise64_64 "
    "arm_fadvise64_64 readahead "
    // The inherited socket, which is permanently connected.
    "send sendto sendmsg recv recvfrom recvmsg shutdown getsockname getpeername getsockopt "
    // Looking at files.
    "access faccessat faccessat2 stat stat64 lstat lstat64 fstat fstat64 newfstatat fstatat64 "
    "statx statfs statfs64 fstatfs fstatfs64 getdents getdents64 readlink readlinkat getcwd chdir "
    "fchdir umask "
    // Memory.
    "brk mmap mmap2 munmap mremap mprotect madvise msync membarrier cacheflush riscv_flush_icache "
    // Waiting and time.
    "poll ppoll ppoll_time64 select _newselect pselect6 pselect6_time64 epoll_create epoll_create1 "
    "epoll_ctl epoll_wait epoll_pwait epoll_pwait2 futex futex_time64 nanosleep clock_nanosleep "
    "clock_nanosleep_time64 clock_gettime clock_gettime64 clock_getres clock_getres_time64 "
    "gettimeofday time times alarm getitimer setitimer timer_create timer_delete timer_settime "
    "timer_settime64 timerfd_create timerfd_settime timerfd_settime64 pause sched_yield "
    // Receiving signals.
    "rt_sigaction rt_sigprocmask rt_sigpending rt_sigreturn sigreturn rt_sigsuspend "
    "rt_sigtimedwait rt_sigtimedwait_time64 sigaltstack signalfd4 restart_syscall "
    // Its own threads and children.
    "fork vfork execve execveat exit exit_group wait4 waitid waitpid arch_prctl set_tls "
    "set_thread_area set_tid_address set_robust_list rseq setrlimit "
    // Queries about the process and the system.
    "getpid getppid gettid getpgrp getpgid getsid getuid getuid32 geteuid geteuid32 getgid "
    "getgid32 getegid getegid32 getresuid getresuid32 getresgid getresgid32 getgroups getgroups32 "
    "getrlimit ugetrlimit getrusage getpriority getcpu getrandom uname sysinfo capget "
    "sched_getaffinity sched_getparam sched_getscheduler sched_get_priority_max "
    "sched_get_priority_min";

constexpr uint64_t kEscapingCloneFlags = CLONE_NEWCGROUP | CLONE_NEWIPC | CLONE_NEWNET |
                                         CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWUSER | CLONE_NEWUTS |
                                         CLONE_PARENT;

// musl's O_ACCMODE includes O_PATH.
constexpr int kAccessMode = O_RDONLY | O_WRONLY | O_RDWR;

// A socket's type without its flags.
constexpr uint64_t kSocketTypeMask = 0xf;

// The kernel reads only the low half of an int argument.
scmp_arg_cmp Is(unsigned argument, uint64_t value, uint64_t mask = 0xffff'ffff) {
  return {argument, SCMP_CMP_MASKED_EQ, mask, value};
}

// A builder for a seccomp filter. It keeps the first error, which Compile() returns.
class Rules {
 public:
  // Allows `calls`, a space-separated list of names, when all of the conditions hold.
  void Allow(const char* calls, std::initializer_list<scmp_arg_cmp> conditions = {}) {
    for (const absl::string_view name : absl::StrSplit(calls, ' ')) {
      const int call = seccomp_syscall_resolve_name(std::string(name).c_str());
      if (call != __NR_SCMP_ERROR) Add(SCMP_ACT_ALLOW, call, conditions);
    }
  }

  // Makes a call fail with ENOSYS, as on an older kernel, so that libraries fall back on another.
  void FailWithEnosys(int call) { Add(SCMP_ACT_ERRNO(ENOSYS), call, {}); }

  StatusOr<std::vector<sock_filter>> Compile() const {
    if (error_ != 0) return SystemError(error_, "seccomp");
    const Descriptor file(::memfd_create("seccomp", MFD_CLOEXEC));
    if (!file) return SystemError(errno, "memfd_create");
    if (const int result = seccomp_export_bpf(context_.get(), file.get()); result != 0) {
      return SystemError(-result, "seccomp");
    }
    std::vector<sock_filter> program(BPF_MAXINSNS);
    const ssize_t bytes = ::pread(file.get(), program.data(), BPF_MAXINSNS * sizeof program[0], 0);
    if (bytes < 0) return SystemError(errno, "seccomp");
    program.resize(bytes / sizeof program[0]);
    return program;
  }

 private:
  void Add(uint32_t action, int call, std::initializer_list<scmp_arg_cmp> conditions) {
    if (error_ != 0) return;
    error_ = -seccomp_rule_add_array(context_.get(), action, call, conditions.size(),
                                     conditions.begin());
  }

  std::unique_ptr<void, decltype(&seccomp_release)> context_{seccomp_init(SCMP_ACT_ERRNO(EPERM)),
                                                             seccomp_release};
  int error_ = context_ ? 0 : ENOSYS;
};

// Landlock checks an open by its access mode, but O_TRUNC empties a file even with O_RDONLY, so
// that combination is refused.
void AllowOpening(Rules& rules, const char* call, unsigned flags, bool writing_is_guarded) {
  if (!writing_is_guarded)
    return rules.Allow(call, {Is(flags, O_RDONLY, kAccessMode | O_TRUNC | O_CREAT)});
  rules.Allow(call, {Is(flags, O_RDONLY, kAccessMode | O_TRUNC)});
  rules.Allow(call, {Is(flags, O_WRONLY, kAccessMode)});
  rules.Allow(call, {Is(flags, O_RDWR, kAccessMode)});
}

// This leaves out F_SETOWN, file leases and O_ASYNC, which send signals, and the ioctls that change
// a file or device.
void AllowDescriptorControl(Rules& rules) {
  // The last three are F_GETLK64, F_SETLK64 and F_SETLKW64, which 64-bit headers do not name.
  for (const int command : {F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_GETLK, F_SETLK,
                            F_SETLKW, F_OFD_GETLK, F_OFD_SETLK, F_OFD_SETLKW, 12, 13, 14}) {
    rules.Allow("fcntl fcntl64", {Is(1, command)});
  }
  rules.Allow("fcntl fcntl64", {Is(1, F_SETFL), Is(2, 0, O_ASYNC)});
  for (const uint32_t request :
       std::initializer_list<uint32_t>{TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIOCLEX, FIONCLEX}) {
    rules.Allow("ioctl", {Is(1, request)});
  }
}

void AllowProcessControl(Rules& rules, bool signals_are_scoped) {
  rules.Allow("clone", {Is(0, 0, kEscapingCloneFlags)});
  rules.Allow("prlimit64", {Is(0, 0)});
  for (const int option : {PR_GET_NAME, PR_SET_NAME, PR_GET_DUMPABLE, PR_GET_NO_NEW_PRIVS,
                           PR_CAPBSET_READ, PR_SET_VMA}) {
    rules.Allow("prctl", {Is(0, option)});
  }
  if (signals_are_scoped) {
    rules.Allow("kill tkill tgkill");
  } else {
    rules.Allow("kill tgkill", {Is(0, kOwnPid)});
    rules.Allow("kill", {Is(0, 0)});
  }
}

}  // namespace

StatusOr<std::vector<sock_filter>> CompileFilter(GuardedElsewhere guarded) {
  // libseccomp keeps what it learns about the kernel in unguarded globals.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  Rules rules;
  rules.Allow(kAllowedCalls);
  AllowOpening(rules, "open", 1, guarded.writing);
  AllowOpening(rules, "openat", 2, guarded.writing);
  AllowDescriptorControl(rules);
  AllowProcessControl(rules, guarded.signals);
  // A JVM needs such a pair before it can use any file. Unlike a pair for datagrams, it can reach
  // nothing but its own other end.
  rules.Allow("socketpair", {Is(0, AF_UNIX), Is(1, SOCK_STREAM, kSocketTypeMask)});
  // These two keep their flags in memory, where a filter cannot see them.
  rules.FailWithEnosys(SYS_clone3);
  rules.FailWithEnosys(SYS_openat2);
  // Calls that are newer than this allowlist appear not to exist. The newest that it knows is
  // futex_waitv, which the headers of Linux 5.13 do not name yet.
  constexpr int kFutexWaitv = SYS_landlock_restrict_self + 3;
  for (int newer = 1; newer <= 60; ++newer) rules.FailWithEnosys(kFutexWaitv + newer);
  return rules.Compile();
}

}  // namespace exampled::daemon
