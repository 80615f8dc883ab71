// The API for writing a worker, which is a program that the daemon runs in a sandbox to get
// examples from it. Derive from IsolatedWorker, and call RunWorker from main().
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/status/status.h>
#include <exampled/example_builder.h>
#include <exampled/record.h>

namespace exampled {

// The daemon's request to a worker for one run.
struct TrainingExamplesInput {
  // These three names come from the worker's configuration.
  std::string population_name;
  std::string task_name;
  std::string collection_name;
  // The worker's last token that the daemon committed. The worker should continue right after it.
  // It is absent on the first run.
  std::optional<std::string> resumption_token;
  // When the collection was last deleted or erased in full, if ever. The worker must not make
  // examples from data that is older than this.
  std::optional<std::chrono::system_clock::time_point> erased_at;
};

// A list of records for OnResult. Use it when they are few enough to return all at once, and use
// TrainingExamplesReceiver::Send otherwise.
class TrainingExamplesOutput {
 public:
  class Builder;

  const std::vector<TrainingExampleRecord>& training_example_records() const { return records_; }

 private:
  std::vector<TrainingExampleRecord> records_;
};

// Builds a TrainingExamplesOutput.
class TrainingExamplesOutput::Builder {
 public:
  Builder& AddTrainingExampleRecord(TrainingExampleRecord record);
  Builder& SetTrainingExampleRecords(std::vector<TrainingExampleRecord> records);

  // A builder makes only one output, so every call after the first fails.
  absl::StatusOr<TrainingExamplesOutput> Build();

 private:
  TrainingExamplesOutput output_;
  bool used_ = false;
};

// The object to which a worker gives its records. Call Send any number of times, and then either
// OnResult or OnError once. Use it from one thread at a time.
class TrainingExamplesReceiver {
 public:
  virtual ~TrainingExamplesReceiver() = default;

  // Copies the record, and blocks while the daemon is behind. An error means that the run is over.
  // The library reports that error, so the worker should simply return.
  virtual absl::Status Send(const RecordView& record) = 0;

  // Sends the records that are waiting for their batch to fill. Call it before a long pause, so
  // that the daemon can commit them in the meantime.
  virtual absl::Status Flush() = 0;

  // Sends the records in `output`, and ends the run successfully.
  virtual void OnResult(const TrainingExamplesOutput& output) = 0;
  void OnResult() { OnResult(TrainingExamplesOutput()); }

  // Ends the run as a failure. The daemon keeps the records up to the last token that was sent. The
  // worker should explain the failure on standard error.
  virtual void OnError(int error_code) = 0;
};

// The interface that a worker implements.
class IsolatedWorker {
 public:
  virtual ~IsolatedWorker() = default;

  // Receives the program's own arguments, before OnTrainingExamples is called. The default
  // implementation fails if there are any.
  virtual absl::Status OnArguments(const std::vector<std::string>& arguments);

  // Produces the records of one run. It must call `receiver.OnResult` or `receiver.OnError` before
  // it returns, unless Send or Flush has failed.
  virtual void OnTrainingExamples(const TrainingExamplesInput& input,
                                  TrainingExamplesReceiver& receiver) = 0;
};

// Does all the work of a worker's main(), and returns the exit status. If the daemon started the
// program, this answers the daemon's request. If a user started it, this takes the input from the
// command line (see --help), checks the records as the daemon would, and prints them as JSON Lines.
int RunWorker(IsolatedWorker& worker, int argc, const char* const* argv);

}  // namespace exampled
