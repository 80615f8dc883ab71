// Writing a worker: a program that the daemon runs in a sandbox to get examples from it.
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

struct TrainingExamplesInput {
  std::string population_name;
  std::string task_name;
  std::string collection_name;
  // The last token that the daemon committed: go on right after it. Absent the first time.
  std::optional<std::string> resumption_token;
  // When the collection was last wholly erased or deleted. Make no examples of older data.
  std::optional<std::chrono::system_clock::time_point> erased_at;
};

// Records that are few enough to give at once.
class TrainingExamplesOutput {
 public:
  class Builder;

  const std::vector<TrainingExampleRecord>& training_example_records() const { return records_; }

 private:
  std::vector<TrainingExampleRecord> records_;
};

class TrainingExamplesOutput::Builder {
 public:
  Builder& AddTrainingExampleRecord(TrainingExampleRecord record);
  Builder& SetTrainingExampleRecords(std::vector<TrainingExampleRecord> records);

  // Fails on every call after the first: a builder makes one output.
  absl::StatusOr<TrainingExamplesOutput> Build();

 private:
  TrainingExamplesOutput output_;
  bool used_ = false;
};

// Takes a worker's answer: any number of Sends, then one OnResult or OnError. For one thread at a
// time.
class TrainingExamplesReceiver {
 public:
  virtual ~TrainingExamplesReceiver() = default;

  // Copies the record, and waits while the daemon is behind. An error means that the run is over,
  // and has been reported: return.
  virtual absl::Status Send(const RecordView& record) = 0;

  // Records travel in batches. Call this before a long pause, so that they commit meanwhile.
  virtual absl::Status Flush() = 0;

  // Sends these records too, and ends the run with success.
  virtual void OnResult(const TrainingExamplesOutput& output) = 0;
  void OnResult() { OnResult(TrainingExamplesOutput()); }

  // Fails the run. Records up to the last token are kept. Say why on standard error.
  virtual void OnError(int error_code) = 0;
};

class IsolatedWorker {
 public:
  virtual ~IsolatedWorker() = default;

  // Gets the program's own arguments, before the call. Unless overridden, refuses any.
  virtual absl::Status OnArguments(const std::vector<std::string>& arguments);

  // Must end the run before it returns.
  virtual void OnTrainingExamples(const TrainingExamplesInput& input,
                                  TrainingExamplesReceiver& receiver) = 0;
};

// The whole of a worker's main(); returns its exit status. Started by the daemon, it answers the
// daemon's call. Started by hand, it takes the input from its options (see --help), checks the
// records as the daemon would, and prints them as JSON Lines.
int RunWorker(IsolatedWorker& worker, int argc, const char* const* argv);

}  // namespace exampled
