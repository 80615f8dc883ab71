// Whole daemons on kernels that lack parts of the sandbox.
#include "tests/support/daemon.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

constexpr bool kThreadSanitized = EXAMPLED_THREAD_SANITIZED;

// Returns the start of a command that runs as if the kernel had no Landlock, nor `also`.
std::vector<std::string> WithoutLandlock(std::vector<std::string> also = {}) {
  also.insert(also.begin(), {"without_calls", "landlock_create_ruleset"});
  also.emplace_back("--");
  return also;
}

// Returns a check that a message has both parts.
auto Says(const char* first, const char* second) {
  return [=](const std::string& text) { CHECK_THAT(text, Contains(first) && Contains(second)); };
}

// A daemon whose worker tries to read the store.
struct Nosy : TestDaemon {
  Nosy(std::string_view sandbox, std::vector<std::string> kernel) : wrapper(std::move(kernel)) {
    Stop();
    scratch.Write("exampled.toml",
                  fmt::format("[workers.w]\ncollection = 'c'\nsandbox = {}\nmax_memory = 0\n"
                              "command = ['{}', 'try', 'read', '{}/store.db']\n",
                              sandbox, Program("test_worker"), state_dir()));
    Start(wrapper);
  }

  Outcome CheckConfig() const {
    std::vector<std::string> command = wrapper;
    command.insert(command.end(),
                   {"exampled", "--check-config", "--config", scratch.Path("exampled.toml")});
    return Run(command);
  }

  std::vector<std::string> wrapper;
};

}  // namespace

TEST_CASE("Without Landlock a worker that needs the full sandbox is refused in every place") {
  SKIP_IN_BUILD(kEmulated, "qemu-user has no sandbox");
  const Nosy daemon("true", WithoutLandlock());
  const auto explains = Says("Landlock (Linux 5.13) is missing", "best-effort");
  CHECK(daemon.CheckConfig().status == 1);
  explains(daemon.CheckConfig().err);
  explains(daemon.process().err());
  explains(daemon.Ctl({"worker", "list"}).err);
  explains(daemon.Ctl({"worker", "run", "w"}).err);
}

TEST_CASE("Without Landlock a namespace hides the store from a best-effort worker") {
  SKIP_IN_BUILD(kEmulated, "qemu-user has no sandbox");
  SKIP_IN_BUILD(kThreadSanitized, "ThreadSanitizer's own thread prevents a user namespace");
  SKIP_UNLESS(Run({"unshare", "--mount", "--map-root-user", "true"}).status == 0,
              "needs user namespaces");
  const Nosy daemon("'best-effort'", WithoutLandlock());
  CHECK_ERROR(daemon.Connect().RunWorker("w"), kFailedPrecondition,
              fmt::format("error code {}", ENOENT));
  const auto explains = Says("a mount namespace", "NOT enforced: see_processes");
  CHECK(daemon.CheckConfig().status == 0);
  explains(daemon.CheckConfig().err);
  explains(daemon.process().err());
  CHECK_THAT(daemon.Out({"worker", "list", "--json"}),
             Contains(R"("enforced":["read_files","write_files","network","signals"],)"
                      R"("not_enforced":["see_processes"])"));
}

TEST_CASE("With seccomp alone the daemon says that a best-effort worker can read the store") {
  SKIP_IN_BUILD(kEmulated, "qemu-user has no sandbox");
  const Nosy daemon("'best-effort'", WithoutLandlock({GENERATE("unshare", "pivot_root")}));
  REQUIRE_OK(daemon.Connect().RunWorker("w"));
  const auto explains = Says("NOT enforced: read_files", "the store included");
  explains(daemon.CheckConfig().err);
  explains(daemon.process().err());
  CHECK_THAT(daemon.Out({"worker", "list"}),
             Contains("partial") && Contains("NOT enforced: read_files, see_processes"));
}

// tests/ports/boot-arm-kernel runs this on a kernel that really has no Landlock.
TEST_CASE("On a kernel without Landlock only a best-effort worker runs", "[.][no-landlock]") {
  CHECK_ERROR(Nosy("true", {}).Connect().RunWorker("w"), kFailedPrecondition, "Landlock");
  CHECK_ERROR(Nosy("'best-effort'", {}).Connect().RunWorker("w"), kFailedPrecondition,
              fmt::format("error code {}", ENOENT));
}

TEST_CASE("A best-effort worker gets the full sandbox where there is one") {
  SKIP_IN_BUILD(kEmulated, "qemu-user has no sandbox");
  const Nosy daemon("'best-effort'", {});
  CHECK_ERROR(daemon.Connect().RunWorker("w"), kFailedPrecondition,
              fmt::format("error code {}", EACCES));
  CHECK_THAT(daemon.Out({"worker", "list"}), Contains("full") && !Contains("NOT"));
  CHECK_THAT(daemon.CheckConfig().err, Contains("enforced by Landlock and seccomp"));
  CHECK_THAT(daemon.process().err(), !Contains("enforced"));
}

}  // namespace exampled
