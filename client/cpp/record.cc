#include <exampled/record.h>

#include "client/cpp/messages.h"

namespace exampled {

using Builder = TrainingExampleRecord::Builder;

Builder& Builder::SetTrainingExample(std::optional<std::string> example) {
  record_.example_ = std::move(example);
  return *this;
}

Builder& Builder::SetResumptionToken(std::optional<std::string> token) {
  record_.token_ = std::move(token);
  return *this;
}

StatusOr<TrainingExampleRecord> Builder::Build() {
  if (std::exchange(used_, true)) {
    return FailedPrecondition("this builder has been used; make a new one for each record");
  }
  if (const Status status = CheckSizes(record_); !status.ok()) {
    return InvalidArgument("the record {}", Message(status));
  }
  return std::move(record_);
}

}  // namespace exampled
