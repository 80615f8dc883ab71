#include "cli/train/scheduler.h"

#include <algorithm>
#include <cstdlib>
#include <thread>

#include <absl/strings/ascii.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/train/backlog.h"
#include "cli/train/trainer_process.h"
#include "exampled/proto/protocol.pb.h"

namespace exampled::cli {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kCheckEvery = std::chrono::seconds(1);
constexpr milliseconds kFirstBackoff = std::chrono::seconds(1);
constexpr milliseconds kLongestBackoff = std::chrono::minutes(15);

class Scheduler {
 public:
  Scheduler(const Context& context, const TrainOptions& options, std::string sysfs)
      : options_(options),
        backlog_(context.options, context.collection, options.cursor),
        sysfs_(std::move(sysfs)) {}

  StatusOr<int> Run() {
    uint64_t needed = options_.min_new;
    for (milliseconds backoff = kFirstBackoff;;) {
      RETURN_IF_ERROR(AwaitReadiness(needed));
      const uint64_t consumed = backlog_.consumed();
      ASSIGN_OR_RETURN(const Outcome run, RunTrainer());
      if (options_.once && (!run.stopped || run.signal != 0)) return run.status;
      if (run.signal != 0) std::raise(run.signal);

      // Training that was cut short goes on, however few records it has left.
      const bool failed = !run.stopped && run.status != 0;
      needed = run.stopped || failed ? 0 : options_.min_new;
      const bool progressed = backlog_.Refresh().ok() && backlog_.consumed() != consumed;
      const std::string what = run.stopped  ? "has stopped"
                               : failed     ? fmt::format("failed with status {}", run.status)
                               : progressed ? "has finished"
                                            : "has finished without consuming a record";
      if (progressed && !failed) {
        Say("the trainer " + what);
        backoff = kFirstBackoff;
        continue;
      }
      Say(fmt::format("the trainer {}; waiting at least {}", what, FormatDuration(backoff)));
      std::this_thread::sleep_for(backoff);
      backoff = std::min(2 * backoff, kLongestBackoff);
    }
  }

 private:
  struct Outcome {
    int status = 0;
    // Whether a condition failed while it ran.
    bool stopped = false;
    // The signal that asked this process to end, if any.
    int signal = 0;
  };

  // These two return text that follows "waiting for", or nothing if all is well.
  std::string UnmetByDevice() const {
    if (options_.window && !options_.window->IsOpen()) return options_.window->OpeningText();
    return UnmetConditions(options_.conditions, sysfs_, 0);
  }

  StatusOr<std::string> UnmetByData(uint64_t needed) {
    const Status status = backlog_.Refresh();
    if (absl::IsUnavailable(status)) return "the daemon";
    RETURN_IF_ERROR(status);
    if (backlog_.records() >= needed) return "";
    return fmt::format("{} (now {})", Plural(needed, "new record"), Commas(backlog_.records()));
  }

  Status AwaitReadiness(uint64_t needed) {
    for (std::string last_cause;; std::this_thread::sleep_for(kCheckEvery)) {
      std::string unmet = UnmetByDevice();
      if (unmet.empty()) {
        ASSIGN_OR_RETURN(unmet, UnmetByData(needed));
      }
      if (unmet.empty()) return OkStatus();
      // A new reading of the same quantity is not worth a line in the log.
      std::string cause = unmet;
      std::erase_if(cause, [](char c) { return absl::ascii_isdigit(c) || c == ','; });
      if (std::exchange(last_cause, cause) != cause) Say("waiting for " + unmet);
    }
  }

  StatusOr<Outcome> RunTrainer() const {
    Say("starting the trainer");
    TrainerProcess trainer(options_.grace);
    RETURN_IF_ERROR(trainer.Start(options_.command));
    for (bool stopped = false;;) {
      if (const std::optional<int> status = trainer.Wait(kCheckEvery))
        return Outcome{*status, stopped, trainer.ending_signal()};
      if (stopped || trainer.ending_signal() != 0) continue;
      if (const std::string unmet = UnmetByDevice(); !unmet.empty()) {
        Say("stopping the trainer, to wait for " + unmet);
        trainer.Stop();
        stopped = true;
      }
    }
  }

  const TrainOptions& options_;
  Backlog backlog_;
  const std::string sysfs_;
};

}  // namespace

StatusOr<int> ScheduleTraining(Context& context, const TrainOptions& options) {
  wire::Request request;
  request.mutable_status();
  ASSIGN_OR_RETURN(const wire::Reply reply, context.Call(request));
  if (!context.options.socket.empty())
    ::setenv("EXAMPLED_SOCKET", context.options.socket.c_str(), 1);
  // A daemon of the first release does not say where it looks.
  const std::string& sysfs = reply.status().sysfs();
  return Scheduler(context, options, sysfs.empty() ? "/sys" : sysfs).Run();
}

}  // namespace exampled::cli
