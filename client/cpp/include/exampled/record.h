#pragma once

#include <optional>
#include <string>

#include <absl/status/statusor.h>
#include <exampled/record_view.h>

namespace exampled {

// An example and the token that resumes after it, as in Android's class of the same name.
class TrainingExampleRecord {
 public:
  class Builder;

  const std::optional<std::string>& training_example() const { return example_; }
  const std::optional<std::string>& resumption_token() const { return token_; }

  // Implicit, as from a string to a string_view.
  operator RecordView() const {
    return {.example = example_, .token = token_ ? *token_ : std::string_view()};
  }

 private:
  TrainingExampleRecord() = default;

  std::optional<std::string> example_;
  std::optional<std::string> token_;
};

// Either value may be left out. A token alone makes a marker, which names a place and is never
// delivered; a record with neither is refused when it is appended.
class TrainingExampleRecord::Builder {
 public:
  // A serialized tensorflow.Example.
  Builder& SetTrainingExample(std::optional<std::string> example);
  Builder& SetResumptionToken(std::optional<std::string> token);

  // Fails if the example is over 51,200 bytes or the token over 4,096, and on every later call: a
  // builder makes one record.
  absl::StatusOr<TrainingExampleRecord> Build();

 private:
  TrainingExampleRecord record_;
  bool used_ = false;
};

}  // namespace exampled
