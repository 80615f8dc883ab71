#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <csignal>
#include <filesystem>
#include <memory>

#include <sqlite3.h>

#include "daemon/workers/sandbox/mount_namespace.h"
#include "tests/daemon/workers/trial_run.h"

namespace exampled::daemon {
namespace {

#define SKIP_WITHOUT_SANDBOX()                          \
  SKIP_IN_BUILD(kEmulated, "qemu-user has no sandbox"); \
  SKIP_UNLESS(VALUE(MountNamespace::Probe()) == Namespaces::kReadOnly, "needs user namespaces")

// The kernels that a sandbox is tried on, from the one with the most to the one with the least.
enum class Kernel { kThis, kOldLandlock, kNoLandlock, kNoReadOnlyMounts, kOnlySeccomp };

WorkerCommand On(Kernel kernel, WorkerCommand command) {
  if (kernel == Kernel::kOldLandlock) command.max_landlock_abi = 1;
  if (kernel < Kernel::kNoLandlock) return command;
  command.sandbox = SandboxMode::kBestEffort;
  command.max_landlock_abi = 0;
  if (kernel == Kernel::kNoReadOnlyMounts) command.max_namespaces = Namespaces::kWritable;
  if (kernel == Kernel::kOnlySeccomp) command.max_namespaces = Namespaces::kNone;
  return command;
}

// Checks that the sandbox refuses the action on each kernel down to `least`, and that the action
// works without the sandbox.
void CheckForbidden(const std::string& act, const std::string& target,
                    const std::vector<std::string>& read_only = {},
                    Kernel least = Kernel::kOnlySeccomp) {
  INFO(act << " " << target);
  WorkerCommand command = TestWorker({"try", act, target});
  command.read_only = read_only;
  for (int kernel = 0; kernel <= static_cast<int>(least); ++kernel) {
    INFO("on kernel " << kernel);
    const std::string message(Message(TrialRun().Call(On(Kernel{kernel}, command))));
    const auto fails_with = [&](int error) {
      return message.ends_with(fmt::format("error code {}", error));
    };
    INFO(message);
    const bool in_namespace = Kernel{kernel} >= Kernel::kNoLandlock;
    CHECK((fails_with(EPERM) || fails_with(EACCES) ||
           (in_namespace && (fails_with(EROFS) || (act == "read" && fails_with(ENOENT))))));
  }
  command.sandbox = SandboxMode::kOff;
  const Status free = TrialRun().Call(command);
  // Yama, a container or the file system may refuse these to anyone.
  if (!free.ok() && (act == "trace" || act == "io_uring" || act == "xattr" || act == "ioctl")) {
    WARN("this system refuses " << act << " outside the sandbox too");
    return;
  }
  REQUIRE_OK(free);
}

// Returns a listening socket, and fills in the port of `address` if its family has ports.
template <typename Address>
Descriptor Listen(int family, Address& address) {
  Descriptor fd(::socket(family, SOCK_STREAM, 0));
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  REQUIRE(::bind(fd.get(), generic, size) == 0);
  REQUIRE(::listen(fd.get(), 4) == 0);
  REQUIRE(::getsockname(fd.get(), generic, &size) == 0);
  return fd;
}

TEST_CASE_METHOD(TrialRun, "a sandboxed worker reads its read_only paths and nothing beside") {
  SKIP_WITHOUT_SANDBOX();
  const Scratch scratch;
  const std::string mine = scratch.Write("app/log", "mine");
  const std::string single = scratch.Write("single", "!");
  const std::string store = scratch.Write("store/data", "private");
  std::filesystem::create_symlink(store, scratch.Path("app/link"));
  WorkerCommand command = ShellWorker(fmt::format("cat {} {} 2>/dev/null", mine, single));
  command.read_only = {scratch.Path("app"), single};
  for (const Kernel kernel : {Kernel::kThis, Kernel::kNoLandlock}) {
    CHECK_ERROR(Call(On(kernel, command)), kAborted, "status 0");
    CHECK(result.stderr_tail == "mine!");
  }
  for (const std::string& path : {store, scratch.Path("store"), scratch.Path("app/link")}) {
    CheckForbidden("read", path, command.read_only, Kernel::kNoReadOnlyMounts);
  }
  // /proc has a link to each process's root.
  CheckForbidden("read", fmt::format("/proc/{}/root{}", ::getpid(), store), command.read_only,
                 Kernel::kNoReadOnlyMounts);
}

TEST_CASE_METHOD(TrialRun, "a read_only path may lead through links in a mount namespace too") {
  SKIP_WITHOUT_SANDBOX();
  const Scratch scratch;
  scratch.Write("disk/app-2/data/log", "a");
  scratch.Write("elsewhere/model", "b");
  std::filesystem::create_symlink("disk/../disk/app-2", scratch.Path("app"));
  std::filesystem::create_symlink(scratch.Path("elsewhere/model"), scratch.Path("app/data/model"));
  WorkerCommand command = ShellWorker(fmt::format(
      "cd {}; cat app/data/log app/data/model disk/app-2/data/log >/dev/stderr", scratch.path()));
  command.read_only = {scratch.Path("app/data/"), scratch.Path("app/data/model"),
                       scratch.Path("app/data/log")};
  CHECK_ERROR(Call(On(Kernel::kNoLandlock, command)), kAborted, "status 0");
  CHECK(result.stderr_tail == "aba");
}

TEST_CASE("a sandboxed worker cannot change even the files that it may read") {
  SKIP_WITHOUT_SANDBOX();
  for (const char* act :
       {"write", "create", "truncate", "open-truncating", "unlink", "rename", "link", "symlink",
        "mkdir", "chmod", "fchmod", "chown", "utimes", "xattr", "ioctl", "lease"}) {
    const Scratch scratch;
    CheckForbidden(act, scratch.Write("file", "text"), {scratch.path()});
  }
}

TEST_CASE("a sandboxed worker has no channel but its own") {
  SKIP_WITHOUT_SANDBOX();
  const Scratch scratch;
  sockaddr_in loopback = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  const Descriptor tcp = Listen(AF_INET, loopback);
  CheckForbidden("tcp", std::to_string(ntohs(loopback.sin_port)));
  CheckForbidden("udp", std::to_string(ntohs(loopback.sin_port)));
  sockaddr_un address;
  REQUIRE_OK(ipc::MakeAddress(scratch.Path("socket"), address));
  const Descriptor local = Listen(AF_UNIX, address);
  CheckForbidden("unix", scratch.Path("socket"), {scratch.path()});
  CheckForbidden("socketpair", "");
  CheckForbidden("io_uring", "");
  // Linux lets a segment that is marked for removal be attached while someone has it.
  const int segment = ::shmget(IPC_PRIVATE, 4096, 0600);
  const void* attached = ::shmat(segment, nullptr, 0);
  REQUIRE(::shmctl(segment, IPC_RMID, nullptr) == 0);
  CheckForbidden("shm", std::to_string(segment));
  ::shmdt(attached);
}

TEST_CASE_METHOD(TrialRun, "a sandboxed worker can signal itself but touch no other process") {
  SKIP_WITHOUT_SANDBOX();
  const Process other({"sleep", "1000"});
  for (const char* act : {"kill", "tgkill", "sigqueue", "sigio", "trace", "prlimit", "renice",
                          "affinity", "leave-group", "signal-keeper"}) {
    CheckForbidden(act, std::to_string(other.pid()));
  }
  CheckForbidden("environ", std::to_string(other.pid()), {}, Kernel::kNoReadOnlyMounts);
  for (const Kernel kernel : {Kernel::kThis, Kernel::kOldLandlock, Kernel::kNoLandlock})
    REQUIRE_OK(Call(On(kernel, TestWorker({"try", "signal-self", ""}))));
}

TEST_CASE_METHOD(TrialRun, "a worker inherits no descriptor or variable or signal or capability") {
  SKIP_WITHOUT_SANDBOX();
  const Kernel kernel = GENERATE(Kernel::kThis, Kernel::kNoLandlock, Kernel::kOnlySeccomp);
  const Descriptor stray(::fcntl(STDERR_FILENO, F_DUPFD, 8));
  ::setenv("EXAMPLED_TEST_SECRET", "1", 1);
  const auto before = std::signal(SIGUSR1, SIG_IGN);
  Call(On(kernel, ShellWorker(fmt::format(
                      "for fd in 3 4 5 6 7 {}; do test -e /proc/self/fd/$fd && echo open $fd; "
                      "done; umask; env; "
                      "exec grep -E '^(SigBlk|SigIgn|CapPrm|NoNewPrivs)' /proc/self/status",
                      stray.get()))));
  std::signal(SIGUSR1, before);
  ::unsetenv("EXAMPLED_TEST_SECRET");
  CHECK(result.stderr_tail.starts_with("open 3\n0077\n"));
  CHECK_THAT(result.stderr_tail, !Contains("SECRET"));
  CHECK_THAT(result.stderr_tail, Contains("SigBlk:\\x090000000000000000"));
  CHECK_THAT(result.stderr_tail, Contains("0000000\nCapPrm:\\x090000000000000000"));
  CHECK_THAT(result.stderr_tail, Contains("NoNewPrivs:\\x091"));
}

TEST_CASE_METHOD(TrialRun, "a worker cannot have more memory than its limit") {
  SKIP_WITHOUT_SANDBOX();
  WorkerCommand command = ShellWorker("dd if=/dev/zero of=/dev/null bs=100M count=1");
  CHECK_ERROR(Call(command), kAborted, "status 0");
  command.max_memory_bytes = 64 << 20;
  CHECK_ERROR(Call(command), kAborted, "status 1");
  CHECK_THAT(result.stderr_tail, Contains("memory"));
}

TEST_CASE_METHOD(TrialRun, "without Landlock a worker runs only if its configuration allows") {
  SKIP_WITHOUT_SANDBOX();
  WorkerCommand command = TestWorker({"upto", "1"});
  command.max_landlock_abi = 0;
  CHECK_ERROR(Call(command), kFailedPrecondition, "best-effort");
  command.sandbox = GENERATE(SandboxMode::kOff, SandboxMode::kBestEffort);
  REQUIRE_OK(Call(command));
  CHECK(numbers == Numbers{0});
}

TEST_CASE("a worker's command is refused if its paths are unusable or would expose the store") {
  SKIP_IN_BUILD(kEmulated, "qemu-user has a root folder of its own");
  const Scratch scratch;
  const std::string inside = scratch.Write("var/store/data", "");
  const std::string locked = scratch.Write("locked", "");
  ::chmod(locked.c_str(), 0);
  std::filesystem::create_symlink(scratch.Path("var"), scratch.Path("link"));
  const auto check = [&](const std::string& read_only, const std::string& hidden) {
    return CheckWorkerCommand({.argv = {"/bin/sh"}, .read_only = {read_only}, .hidden = {hidden}});
  };
  const std::string store = scratch.Path("var/store");
  REQUIRE_OK(check(scratch.Write("var/store-front", ""), store));
  for (const std::string& path : {std::string("/"), store, inside, scratch.Path("link")}) {
    CHECK_ERROR(check(path, store), kFailedPrecondition, "would expose " + store);
  }
  CHECK_ERROR(check(store, store + "/not/made/yet"), kFailedPrecondition, "would expose");
  CHECK_ERROR(check(store, "/usr/local/var/store"), kFailedPrecondition, "system folder /usr");
  CHECK_ERROR(check(scratch.Path("none"), store), kNotFound, "the read_only path");
  CHECK_ERROR(check(locked, store), kPermissionDenied, locked);
  CHECK_ERROR(CheckWorkerCommand({}), kInvalidArgument, "empty");
  CHECK_ERROR(CheckWorkerCommand({.argv = {"sh"}}), kInvalidArgument, "absolute");
  CHECK_ERROR(CheckWorkerCommand({.argv = {"/usr"}}), kInvalidArgument, "not a file");
}

TEST_CASE_METHOD(TrialRun, "a sandboxed worker reads an application's live WAL database") {
  SKIP_WITHOUT_SANDBOX();
  const Scratch scratch;
  sqlite3* db = nullptr;
  REQUIRE(sqlite3_open(scratch.Path("app.db").c_str(), &db) == SQLITE_OK);
  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> application(db, sqlite3_close);
  int persist = 1;
  sqlite3_file_control(db, "main", SQLITE_FCNTL_PERSIST_WAL, &persist);
  const auto run = [&](const char* sql) {
    REQUIRE(sqlite3_exec(db, sql, nullptr, nullptr, nullptr) == SQLITE_OK);
  };
  run("PRAGMA journal_mode = WAL; CREATE TABLE clicks(id INTEGER PRIMARY KEY);"
      "INSERT INTO clicks VALUES (0), (1); BEGIN; INSERT INTO clicks VALUES (2)");
  const Kernel kernel = GENERATE(Kernel::kThis, Kernel::kNoLandlock, Kernel::kOnlySeccomp);
  WorkerCommand command = On(kernel, TestWorker({"query", scratch.Path("app.db")}));
  command.read_only = {scratch.path()};
  REQUIRE_OK(Call(command));
  CHECK(numbers == Sequence(0, 2));

  run("COMMIT");
  if (GENERATE(false, true)) application.reset();
  input.resumption_token = tokens.back();
  REQUIRE_OK(Call(command));
  CHECK(numbers == Sequence(0, 3));
}

TEST_CASE_METHOD(TrialRun, "a Python script with NumPy and protobuf runs in the sandbox") {
  SKIP_WITHOUT_SANDBOX();
  SKIP_UNLESS(Run({"sh", "-c", "/usr/bin/python3 -c 'import numpy, google.protobuf'"}).status == 0,
              "needs python3-numpy and python3-protobuf");
  const Scratch scratch;
  const std::string script = scratch.Write("worker.py", R"(#!/usr/bin/python3
import concurrent.futures, hashlib, socket, sqlite3, struct, subprocess
import numpy
from google.protobuf.wrappers_pb2 import BytesValue

daemon = socket.socket(fileno=3)
size, = struct.unpack("<I", daemon.recv(4))
population = BytesValue.FromString(daemon.recv(size)).value
with concurrent.futures.ThreadPoolExecutor() as pool:
    trace = pool.submit(lambda: (numpy.eye(200) @ numpy.eye(200)).trace()).result()
token = subprocess.check_output(["echo", "-n", population, str(int(trace))])
marker = b"\x12" + bytes([len(token)]) + token
frame = BytesValue(value=marker).SerializeToString() + b"\x12\x00"
daemon.sendall(struct.pack("<I", len(frame)) + frame)
)");
  ::chmod(script.c_str(), 0700);
  const Kernel kernel = GENERATE(Kernel::kThis, Kernel::kNoLandlock, Kernel::kOnlySeccomp);
  REQUIRE_OK(Call(On(kernel, {.argv = {script}})));
  CHECK(result.stderr_tail.empty());
  CHECK(tokens == std::vector<std::string>{"people 200"});
}

}  // namespace
}  // namespace exampled::daemon
