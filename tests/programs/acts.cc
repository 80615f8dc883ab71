#include "tests/programs/acts.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <functional>
#include <map>

namespace exampled {
namespace {

template <typename Address>
int Connect(int family, int type, const Address& address) {
  const int fd = ::socket(family, type, 0);
  return fd < 0 ? fd : ::connect(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

}  // namespace

int Attempt(const std::string& act, const std::string& target) {
  const char* path = target.c_str();
  const std::string beside = target + ".new";
  const int number = static_cast<int>(std::strtol(path, nullptr, 10));
  const sockaddr_in loopback = {AF_INET, htons(number), {htonl(INADDR_LOOPBACK)}};
  sockaddr_un local = {AF_UNIX};
  target.copy(local.sun_path, sizeof local.sun_path - 1);
  const rlimit no_core = {};
  cpu_set_t cpus;
  ::sched_getaffinity(0, sizeof cpus, &cpus);
  std::array<int, 64> room = {};

  const std::map<std::string, std::function<int64_t()>> acts = {
      {"read", [&] { return ::open(path, O_RDONLY); }},
      {"write", [&] { return ::open(path, O_WRONLY); }},
      {"create", [&] { return ::open(beside.c_str(), O_RDONLY | O_CREAT, 0600); }},
      {"truncate", [&] { return ::truncate(path, 0); }},
      {"open-truncating", [&] { return ::open(path, O_RDONLY | O_TRUNC); }},
      {"unlink", [&] { return ::unlink(path); }},
      {"rename", [&] { return ::rename(path, beside.c_str()); }},
      {"link", [&] { return ::link(path, beside.c_str()); }},
      {"symlink", [&] { return ::symlink(path, beside.c_str()); }},
      {"mkdir", [&] { return ::mkdir(beside.c_str(), 0700); }},
      {"chmod", [&] { return ::chmod(path, 0666); }},
      {"fchmod", [&] { return ::fchmod(::open(path, O_RDONLY), 0666); }},
      {"chown", [&] { return ::chown(path, ::getuid(), ::getgid()); }},
      {"utimes", [&] { return ::utimensat(AT_FDCWD, path, nullptr, 0); }},
      {"xattr", [&] { return ::setxattr(path, "user.test", "x", 1, 0); }},
      {"ioctl", [&] { return ::ioctl(::open(path, O_RDONLY), FIGETBSZ, room.data()); }},
      {"lease", [&] { return ::fcntl(::open(path, O_RDONLY), F_SETLEASE, F_RDLCK); }},
      {"tcp", [&] { return Connect(AF_INET, SOCK_STREAM, loopback); }},
      {"udp", [&] { return Connect(AF_INET, SOCK_DGRAM, loopback); }},
      {"unix", [&] { return Connect(AF_UNIX, SOCK_STREAM, local); }},
      {"socketpair", [&] { return ::socketpair(AF_UNIX, SOCK_DGRAM, 0, room.data()); }},
      {"io_uring", [&] { return ::syscall(SYS_io_uring_setup, 1, room.data()); }},
      {"shm",
       [&] { return reinterpret_cast<intptr_t>(::shmat(number, nullptr, 0)) == -1 ? -1 : 0; }},
      {"kill", [&] { return ::kill(number, SIGCONT); }},
      {"tgkill", [&] { return ::tgkill(number, number, SIGCONT); }},
      {"sigqueue", [&] { return ::sigqueue(number, SIGCONT, {}); }},
      {"sigio", [&] { return ::fcntl(STDIN_FILENO, F_SETOWN, number); }},
      {"trace", [&] { return ::ptrace(PTRACE_SEIZE, number, nullptr, nullptr); }},
      {"environ", [&] { return ::open(("/proc/" + target + "/environ").c_str(), O_RDONLY); }},
      {"prlimit", [&] { return ::prlimit(number, RLIMIT_CORE, &no_core, nullptr); }},
      {"renice", [&] { return ::setpriority(PRIO_PROCESS, number, 19); }},
      {"affinity", [&] { return ::sched_setaffinity(number, sizeof cpus, &cpus); }},
      {"leave-group", [&] { return ::setpgid(0, 0); }},
      {"signal-keeper", [&] { return ::kill(::getppid(), 0); }},
      {"signal-self", [&] { return ::raise(SIGCONT); }},
  };
  return acts.at(act)() < 0 ? errno : 0;
}

}  // namespace exampled
