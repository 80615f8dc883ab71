// Runs a command as on a kernel that lacks some system calls:
//
//   without_calls CALL... -- COMMAND...
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <string_view>

#include <seccomp.h>

int main(int argc, char** argv) {
  scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
  int next = 1;
  for (; next < argc && std::string_view(argv[next]) != "--"; ++next) {
    const int call = seccomp_syscall_resolve_name(argv[next]);
    if (seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), call, 0) != 0) return 2;
  }
  if (next + 1 >= argc || seccomp_load(filter) != 0) return 2;
  ::execvp(argv[next + 1], argv + next + 1);
  std::perror(argv[next + 1]);
  return 127;
}
