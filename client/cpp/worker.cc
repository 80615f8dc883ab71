#include <cstdio>
#include <cstdlib>

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <exampled/worker.h>

#include "base/text.h"
#include "client/cpp/worker_receiver.h"
#include "exampled/proto/worker.pb.h"

namespace exampled {
namespace {

constexpr int kFailure = 1;
constexpr int kUsageError = 2;

constexpr std::string_view kHelp =
    R"(A worker for exampled. Run by hand, it prints its records as JSON Lines.

  --population NAME, --task NAME, --collection NAME
  --after TOKEN, --after-b64 TOKEN   resume after this token
  --erased-at SECONDS                the Unix time of the last `erase --all`
  --replace                          ignore tokens, as with replace = true

Other arguments are the worker's own.
)";

using Time = std::chrono::system_clock::time_point;

// Everything that one run of the worker needs, whether the daemon or a user started it.
struct Call {
  TrainingExamplesInput input;
  std::vector<std::string> arguments;
  // This is null if the user only asked for --help.
  std::unique_ptr<WorkerReceiver> receiver;
};

StatusOr<Call> CallFromDaemon(const char* descriptor, const std::vector<std::string>& arguments) {
  int fd = -1;
  if (!absl::SimpleAtoi(descriptor, &fd)) return InvalidArgument("EXAMPLED_WORKER_FD is no number");
  ipc::Socket socket{Descriptor(fd)};
  ASSIGN_OR_RETURN(const std::optional<ipc::Frame> frame, socket.Receive());
  wire::TrainingExamplesInput message;
  if (!frame || !message.ParseFromString(std::string(frame->bytes()))) {
    return InvalidArgument("the daemon did not send a TrainingExamplesInput");
  }
  TrainingExamplesInput input = {message.population_name(), message.task_name(),
                                 message.collection_name()};
  if (message.has_resumption_token()) input.resumption_token = message.resumption_token();
  if (message.has_erased_unix_ms()) {
    input.erased_at = Time(std::chrono::milliseconds(message.erased_unix_ms()));
  }
  return Call{std::move(input), arguments, WorkerReceiver::ToDaemon(std::move(socket))};
}

// Applies one of the options in kHelp. Returns false for any other, which is the worker's own.
StatusOr<bool> SetOption(std::string_view name, const std::string& value,
                         TrainingExamplesInput& input) {
  if (name == "--population") {
    input.population_name = value;
  } else if (name == "--task") {
    input.task_name = value;
  } else if (name == "--collection") {
    input.collection_name = value;
  } else if (name == "--after") {
    input.resumption_token = value;
  } else if (name == "--after-b64") {
    if (!absl::Base64Unescape(value, &input.resumption_token.emplace())) {
      return InvalidArgument("{} needs base64", name);
    }
  } else if (name == "--erased-at") {
    uint32_t seconds = 0;
    if (!absl::SimpleAtoi(value, &seconds)) return InvalidArgument("{} needs a Unix time", name);
    input.erased_at = Time(std::chrono::seconds(seconds));
  } else {
    return false;
  }
  if (value.empty()) return InvalidArgument("{} needs a value", name);
  return true;
}

StatusOr<Call> CallFromCommandLine(const std::vector<std::string>& arguments) {
  Call call;
  bool replace = false;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& argument = arguments[i];
    if (argument == "--help") return Call();
    if (argument == "--replace") {
      replace = true;
      continue;
    }
    const size_t equals = argument.find('=');
    const bool joined = equals != std::string::npos;
    const std::string next = i + 1 < arguments.size() ? arguments[i + 1] : "";
    ASSIGN_OR_RETURN(const bool ours,
                     SetOption(argument.substr(0, equals),
                               joined ? argument.substr(equals + 1) : next, call.input));
    if (!ours) call.arguments.push_back(argument);
    if (ours && !joined) ++i;
  }
  call.receiver = WorkerReceiver::ToStandardOutput(replace);
  return call;
}

}  // namespace

using OutputBuilder = TrainingExamplesOutput::Builder;

OutputBuilder& OutputBuilder::AddTrainingExampleRecord(TrainingExampleRecord record) {
  output_.records_.push_back(std::move(record));
  return *this;
}

OutputBuilder& OutputBuilder::SetTrainingExampleRecords(
    std::vector<TrainingExampleRecord> records) {
  output_.records_ = std::move(records);
  return *this;
}

StatusOr<TrainingExamplesOutput> OutputBuilder::Build() {
  if (!std::exchange(used_, true)) return std::move(output_);
  return FailedPrecondition("this builder has been used; make a new one for each output");
}

Status IsolatedWorker::OnArguments(const std::vector<std::string>& arguments) {
  if (arguments.empty()) return OkStatus();
  return InvalidArgument("unknown argument {}; try --help", Quote(arguments.front()));
}

int RunWorker(IsolatedWorker& worker, int argc, const char* const* argv) {
  const std::string_view path = argc > 0 ? argv[0] : "worker";
  const auto exit_with = [&](const Status& status, int exit_status) {
    if (status.ok()) return 0;
    fmt::print(stderr, "{}: {}\n", path.substr(path.rfind('/') + 1), Message(status));
    return exit_status;
  };
  const std::vector<std::string> arguments(argv + std::min(argc, 1), argv + argc);
  const char* descriptor = std::getenv("EXAMPLED_WORKER_FD");
  const StatusOr<Call> call = descriptor != nullptr ? CallFromDaemon(descriptor, arguments)
                                                    : CallFromCommandLine(arguments);
  if (!call.ok()) return exit_with(call.status(), kUsageError);
  if (!call->receiver) {
    fmt::print("{}", kHelp);
    return 0;
  }
  if (const Status status = worker.OnArguments(call->arguments); !status.ok()) {
    return exit_with(status, kUsageError);
  }
  worker.OnTrainingExamples(call->input, *call->receiver);
  return exit_with(call->receiver->Close(), kFailure);
}

}  // namespace exampled
