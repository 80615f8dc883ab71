#include "daemon/workers/worker_call.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

#include <absl/strings/str_split.h>

#include "base/text.h"
#include "base/units.h"
#include "daemon/workers/sandbox/mechanisms.h"
#include "daemon/workers/sandbox/worker_process.h"
#include "daemon/workers/worker_stream.h"
#include "exampled/proto/worker.pb.h"
#include "ipc/frames.h"

namespace exampled::daemon {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kMaxOutputBytes = 1 << 20;
// This is enough for a Python traceback.
constexpr size_t kTailBytes = 2048;
// How long a worker may take to finish printing after it has sent its end message.
constexpr std::chrono::seconds kTimeToExit{1};

constexpr std::string_view kNotStarted = "could not be started";

// What the JVM, Python and C++ print when they cannot get memory.
constexpr std::array<std::string_view, 7> kOutOfMemorySigns = {"pthread_create failed",
                                                               "Could not reserve enough space",
                                                               "Could not allocate",
                                                               "Failed to reserve",
                                                               "insufficient memory",
                                                               "MemoryError",
                                                               "bad_alloc"};

// Under this limit, a JVM may crash before it can print anything.
constexpr uint64_t kTightMemoryBytes = 1 << 30;

std::string EncodeInput(const WorkerInput& input) {
  wire::TrainingExamplesInput message;
  message.set_population_name(input.population_name);
  message.set_task_name(input.task_name);
  message.set_collection_name(input.collection_name);
  if (input.resumption_token) message.set_resumption_token(*input.resumption_token);
  if (input.erased_unix_ms) message.set_erased_unix_ms(*input.erased_unix_ms);
  return EncodeFrame(message);
}

std::string SignalName(int signal) {
#if HAVE_SIGABBREV_NP
  if (const char* name = ::sigabbrev_np(signal)) return fmt::format("SIG{}", name);
#endif
  return fmt::format("signal {}", signal);
}

// The state of one call to CallWorker. It polls the worker's descriptors and feeds a WorkerStream.
class Run {
 public:
  Run(const WorkerCommand& command, bool ignore_tokens, const ipc::Wakeup& cancel,
      CommitRecords commit)
      : command_(command),
        cancel_(cancel),
        stream_(ignore_tokens, commit, command.max_batch_bytes) {}

  WorkerResult Call(const WorkerInput& input) {
    if (const Status started = process_.Start(command_, EncodeInput(input)); !started.ok()) {
      return {Annotate(started, kNotStarted)};
    }
    Status status = RunUntilEnd();
    process_.Stop();
    if (Status committed = stream_.Commit(); !committed.ok()) status = std::move(committed);
    for (size_t bytes = 0; bytes <= kMaxOutputBytes && ReadOutput();) bytes += kTailBytes;
    return {WithMemoryAdvice(status), Tail()};
  }

 private:
  // A runtime that reaches the limit on its address space cannot know which setting that was.
  Status WithMemoryAdvice(const Status& status) const {
    const uint64_t limit = command_.max_memory_bytes;
    const bool likely = ran_out_ || (crashed_ && limit <= kTightMemoryBytes);
    if (status.ok() || !likely || limit == 0) return status;
    return ErrorKind{status.code()}("{}; it seems short of memory, so raise its max_memory from {}",
                                    Message(status), ByteSize(limit));
  }

  Status RunUntilEnd() {
    bool ended = false;
    while (!ended) {
      if (stream_.end()) RETURN_IF_ERROR(stream_.Commit());
      // Records that arrive together share a commit, which is made as soon as the socket is idle.
      int wait_ms = stream_.can_commit() ? 0 : -1;
      if (stream_.end()) {
        wait_ms = std::chrono::ceil<std::chrono::milliseconds>(last_received_ + kTimeToExit -
                                                               Clock::now())
                      .count();
        if (wait_ms <= 0) break;
      }
      std::array<pollfd, 4> polled{{{cancel_.fd(), POLLIN},
                                    {process_.ended(), POLLIN},
                                    {socket_open_ ? process_.socket() : -1, POLLIN},
                                    {output_open_ ? process_.output() : -1, POLLIN}}};
      if (::poll(polled.data(), polled.size(), wait_ms) < 0 && errno != EINTR) {
        return SystemError(errno, "could not be waited for");
      }
      if (polled[0].revents != 0) return stream_.end().value_or(Cancelled("was cancelled"));
      ended = polled[1].revents != 0;
      RETURN_IF_ERROR(polled[2].revents != 0 ? ReadSocket() : stream_.Commit());
      if (polled[3].revents != 0) ReadOutput();
      if (output_bytes_ > kMaxOutputBytes) {
        return ResourceExhausted("flooded its standard output or error with more than {}",
                                 ByteSize(kMaxOutputBytes));
      }
    }
    const WorkerExit exit = process_.Stop();
    crashed_ = exit.kind == WorkerExit::kSignalled && !stream_.end();
    // After this, reads return whatever the worker left in the socket, and then end of file.
    ::shutdown(process_.socket(), SHUT_RD);
    while (socket_open_) RETURN_IF_ERROR(ReadSocket());
    return stream_.end().value_or(Explain(exit));
  }

  Status ReadSocket() {
    const std::span<char> room = stream_.ReceiveBuffer();
    const ssize_t bytes = ::read(process_.socket(), room.data(), room.size());
    if (bytes <= 0) {
      socket_open_ = bytes < 0 && (errno == EAGAIN || errno == EINTR);
      return OkStatus();
    }
    RETURN_IF_ERROR(stream_.Received(bytes));
    last_received_ = Clock::now();
    socket_open_ = !stream_.end();
    return OkStatus();
  }

  // Reads some of the worker's output into `tail_`, and returns whether there was any.
  bool ReadOutput() {
    std::array<char, kTailBytes> piece;
    const ssize_t bytes = ::read(process_.output(), piece.data(), piece.size());
    if (bytes == 0) output_open_ = false;
    if (bytes <= 0) return false;
    output_bytes_ += bytes;
    tail_.append(piece.data(), bytes);
    for (const std::string_view sign : kOutOfMemorySigns)
      ran_out_ |= tail_.find(sign) != tail_.npos;
    if (tail_.size() > kTailBytes) tail_.erase(0, tail_.size() - kTailBytes);
    return true;
  }

  std::string Tail() const {
    std::string text = output_bytes_ > tail_.size() ? "..." : "";
    for (const absl::string_view line : absl::StrSplit(tail_, '\n')) {
      text += Printable({line.data(), line.size()}) + '\n';
    }
    text.erase(text.find_last_not_of('\n') + 1);
    return text;
  }

  // Returns the error for a worker that ended without sending an end message.
  Status Explain(const WorkerExit& exit) const {
    switch (exit.kind) {
      case WorkerExit::kExited:
        return Aborted("exited with status {} without an end message", exit.number);
      case WorkerExit::kSignalled:
        return Aborted("crashed with {}", SignalName(exit.number));
      case WorkerExit::kTimedOut:
        return ExplainTimeout();
      case WorkerExit::kNotStarted:
        return Annotate(SystemError(exit.number, "cannot run " + Printable(command_.argv[0]) +
                                                     " or its interpreter"),
                        kNotStarted);
      case WorkerExit::kNotConfined:
        return Annotate(NoSandbox(SystemError(exit.number, "entering it failed")), kNotStarted);
      case WorkerExit::kSupervisorLost:
        break;
    }
    return Aborted("was killed together with the process that watched it");
  }

  Status ExplainTimeout() const {
    const std::string timeout = FormatDuration(command_.timeout);
    const std::string records = Plural(stream_.records(), "record");
    if (stream_.records() != 0 && Clock::now() - last_received_ < command_.timeout / 4) {
      return DeadlineExceeded("was still sending at its timeout of {}, and was killed after {}",
                              timeout, records);
    }
    return DeadlineExceeded("hung after {}, and was killed at its timeout of {}", records, timeout);
  }

  const WorkerCommand& command_;
  const ipc::Wakeup& cancel_;
  WorkerProcess process_;
  WorkerStream stream_;
  bool crashed_ = false;
  bool ran_out_ = false;
  bool socket_open_ = true;
  Clock::time_point last_received_;
  bool output_open_ = true;
  size_t output_bytes_ = 0;
  std::string tail_;
};

}  // namespace

WorkerResult CallWorker(const WorkerCommand& command, const WorkerInput& input, bool ignore_tokens,
                        const ipc::Wakeup& cancel, CommitRecords commit) {
  return Run(command, ignore_tokens, cancel, commit).Call(input);
}

}  // namespace exampled::daemon
