// A record that owns its bytes. RecordView is the form that does not.
#pragma once

#include <optional>
#include <string>

#include <absl/status/statusor.h>
#include <exampled/record_view.h>

namespace exampled {

// A serialized example, and the token that resumes a read after it. It mirrors Android's class of
// the same name.
class TrainingExampleRecord {
 public:
  class Builder;

  const std::optional<std::string>& training_example() const { return example_; }
  const std::optional<std::string>& resumption_token() const { return token_; }

  // Converts implicitly, as a string does to a string_view. The view must not outlive the record.
  operator RecordView() const {
    return {.example = example_, .token = token_ ? *token_ : std::string_view()};
  }

 private:
  TrainingExampleRecord() = default;

  std::optional<std::string> example_;
  std::optional<std::string> token_;
};

// Builds a TrainingExampleRecord. The example and the token are both optional. A record with only a
// token is a marker: a read can resume after it, but it is never delivered. A record with neither
// is refused when it is appended.
class TrainingExampleRecord::Builder {
 public:
  // `example` is a serialized tensorflow.Example.
  Builder& SetTrainingExample(std::optional<std::string> example);
  Builder& SetResumptionToken(std::optional<std::string> token);

  // Fails if the example is over 51,200 bytes or the token is over 4,096 bytes. A builder makes
  // only one record, so every call after the first fails too.
  absl::StatusOr<TrainingExampleRecord> Build();

 private:
  TrainingExampleRecord record_;
  bool used_ = false;
};

}  // namespace exampled
