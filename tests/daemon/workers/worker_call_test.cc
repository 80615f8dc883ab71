#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "tests/daemon/workers/trial_run.h"

namespace exampled::daemon {
namespace {

using std::chrono::milliseconds;
using Tokens = std::vector<std::string>;

// Counts the live processes that have `word` among their arguments.
int ProcessesNaming(const std::string& word) {
  int count = 0;
  for (const auto& process : std::filesystem::directory_iterator("/proc")) {
    std::string arguments;
    std::getline(std::ifstream(process.path() / "cmdline"), arguments);
    if (arguments.find(word) != std::string::npos) ++count;
  }
  return count;
}

TEST_CASE_METHOD(TrialRun, "a worker gets its input and goes on after the token") {
  REQUIRE_OK(Call(TestWorker({"input", "upto", "2"})));
  CHECK(result.stderr_tail == "people guess words none -1");
  input.resumption_token = tokens.back();
  input.erased_unix_ms = 7000;
  REQUIRE_OK(Call(TestWorker({"input", "upto", "4", "result"})));
  CHECK(result.stderr_tail == "people guess words 1 7");
  CHECK(numbers == Sequence(0, 5));
  CHECK(tokens == Tokens{"0", "1", "2", "3", "last"});
}

TEST_CASE_METHOD(TrialRun, "a worker's records share commits of a bounded size") {
  REQUIRE_OK(Call(TestWorker({"upto", "40000", "pad", "50000", "upto", "40300"})));
  CHECK(numbers == Sequence(0, 40'300));
  CHECK(commits < 500);
}

TEST_CASE_METHOD(TrialRun, "a worker's records without a token commit with the next token") {
  REQUIRE_OK(Call(TestWorker({"upto", "5", "bare", "16382", "token", "ex1.x", "marker", "m"})));
  CHECK(numbers == Sequence(0, 16'388));
  CHECK(tokens == Tokens{"0", "1", "2", "3", "4", "m"});
}

TEST_CASE_METHOD(TrialRun, "a worker that replaces has its tokens and markers dropped") {
  ignore_tokens = true;
  REQUIRE_OK(Call(TestWorker({"token", "a", "token", "a", "marker", "m", "bare", "20000"})));
  CHECK(numbers == Sequence(0, 20'002));
  CHECK(tokens.empty());
}

TEST_CASE("a failed worker keeps its records up to the last token and says what went wrong") {
  const auto [steps, message] = GENERATE(table<Tokens, std::string>({
      {Tokens(), "ended with 1 record after its last token"},
      {{"error", "0"}, "failed with error code 0"},
      {{"error", "-7"}, "failed with error code -7"},
      {{"crash"}, "crashed with SIGKILL"},
      {{"return"}, "exited with status 1 without an end message"},
      {{"invalid"}, "record 4 is not a valid"},
      {{"pad", "51200", "token", "t"}, "the limit is 51,200"},
      {{"token", std::string(4097, 't')}, "4,096"},
      {{"marker", "ex1.x"}, "record 4 has neither an example nor a token"},
      {{"bare", "16383"}, "sent 16,384 records"},
      {{"pad", "50000", "bare", "100"}, "(4.0 MiB) in a row without a token"},
      {{"pad", "5000000", "token", "t"}, "sent an oversized frame"},
  }));
  WorkerCommand command = TestWorker({"upto", "3", "bare", "1"});
  command.argv.insert(command.argv.end(), steps.begin(), steps.end());
  TrialRun run;
  CHECK_THAT(run.Call(command).ToString(), Contains(message));
  CHECK(run.numbers == Sequence(0, 3));
}

TEST_CASE_METHOD(TrialRun, "a worker that does not speak the protocol fails") {
  CHECK_ERROR(Call(ShellWorker("exit 0")), kAborted, "status 0 without an end message");
  CHECK_ERROR(Call(ShellWorker("kill -SEGV $$")), kAborted, "crashed with SIGSEGV");
  CHECK_ERROR(Call(ShellWorker("echo hello >&3")), kInvalidArgument, "garbage");
  CHECK_ERROR(Call(ShellWorker(R"(printf '\1\0\0\0\377' >&3)")), kInvalidArgument, "sent garbage");
  CHECK_ERROR(Call(ShellWorker("cat /dev/zero >&3")), kInvalidArgument, "sent garbage");
  CHECK_ERROR(Call(ShellWorker("yes >&2")), kResourceExhausted, "flooded its standard");
  CHECK(commits == 0);
}

TEST_CASE_METHOD(TrialRun, "the end of what a worker prints comes apart from its status") {
  CHECK_ERROR(Call(ShellWorker(R"(seq 5000; printf 'secret\033\n' >&2; exit 3)")), kAborted, "3");
  CHECK_THAT(result.status.ToString(), !Contains("secret"));
  CHECK(result.stderr_tail.starts_with("..."));
  CHECK(result.stderr_tail.ends_with("5000\nsecret\\x1b"));
  CHECK(result.stderr_tail.size() < 4096);
}

TEST_CASE_METHOD(TrialRun, "a worker that cannot be started says why") {
  const Scratch scratch;
  const std::string script = scratch.Write("script", "#!/no/such/interpreter\n");
  CHECK_ERROR(Call({.argv = {scratch.Path("none")}, .sandbox = kTestSandbox}), kNotFound,
              "could not be started");
  CHECK_ERROR(Call({.argv = {script}, .sandbox = kTestSandbox}), kPermissionDenied,
              "could not be started");
  ::chmod(script.c_str(), 0700);
  CHECK_ERROR(Call({.argv = {script}, .sandbox = kTestSandbox}), kNotFound, "or its interpreter");
}

TEST_CASE_METHOD(TrialRun, "a timeout tells a worker that hangs from one that never stops") {
  WorkerCommand command = ShellWorker("exec 3>&-; sleep 1000");
  command.timeout = milliseconds(100);
  CHECK_ERROR(Call(command), kDeadlineExceeded, "hung after 0 records");
  command = ShellWorker(R"(while :; do printf '\5\0\0\0\12\3\22\1m' >&3; done)");
  command.timeout = milliseconds(1500);
  CHECK_ERROR(Call(command), kDeadlineExceeded, "was still sending at its timeout");
  CHECK(commits > 0);
}

TEST_CASE_METHOD(TrialRun, "a commit's error ends a worker's run") {
  on_commit = [] { return ResourceExhausted("the disk is full"); };
  CHECK(Call(TestWorker({"upto", "1000000", "hang"})) == ResourceExhausted("the disk is full"));
  CHECK(commits == 1);
}

TEST_CASE_METHOD(TrialRun, "a worker's descendants are gone however its run ends") {
  SKIP_IN_BUILD(kEmulated, "qemu-user lets no process adopt orphans");
  const Scratch unique;
  WorkerCommand command = TestWorker({unique.path(), "descendants", "upto", "1"});
  command.sandbox = GENERATE(SandboxMode::kFull, SandboxMode::kOff);
  SECTION("success") { REQUIRE_OK(Call(command)); }
  SECTION("success without an exit") {
    command.argv.emplace_back("linger");
    REQUIRE_OK(Call(command));
  }
  SECTION("timeout") {
    command.argv.emplace_back("hang");
    command.timeout = milliseconds(1500);
    // The timeout must fire even while the caller is blocked in a commit, as it is here.
    on_commit = [&] {
      WaitUntil([&] { return ProcessesNaming(unique.path()) == 0; });
      return OkStatus();
    };
    CHECK_ERROR(Call(command), kDeadlineExceeded, "timeout");
  }
  SECTION("cancellation") {
    command.argv.emplace_back("hang");
    on_commit = [&] {
      CHECK(ProcessesNaming(unique.path()) >= 3);
      cancel.Signal();
      return OkStatus();
    };
    CHECK_ERROR(Call(command), kCancelled, "was cancelled");
  }
  CHECK(numbers == Numbers{0});
  CHECK(ProcessesNaming(unique.path()) == 0);
}

TEST_CASE_METHOD(TrialRun, "a worker and its descendants die with a caller that is killed") {
  SKIP_IN_BUILD(kEmulated, "qemu-user lets no process adopt orphans");
  const Scratch unique;
  WorkerCommand command = TestWorker({unique.path(), "descendants", "upto", "1", "hang"});
  command.sandbox = GENERATE(SandboxMode::kFull, SandboxMode::kOff);
  command.timeout = std::chrono::minutes(5);
  const pid_t caller = ::fork();
  REQUIRE(caller >= 0);
  if (caller == 0) {
    CallWorker(command, input, false, cancel, [&](std::span<const RecordView>) {
      if (ProcessesNaming(unique.path()) >= 3) std::raise(SIGKILL);
      return Aborted("the descendants are missing");
    });
    ::_exit(1);
  }
  int status = 0;
  REQUIRE(::waitpid(caller, &status, 0) == caller);
  CHECK(WTERMSIG(status) == SIGKILL);
  WaitUntil([&] { return ProcessesNaming(unique.path()) == 0; });
}

}  // namespace
}  // namespace exampled::daemon
