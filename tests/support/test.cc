#include "tests/support/test.h"

namespace exampled {

void RequireOk(const Status& status, const Catch::SourceLineInfo& line) {
  if (!status.ok()) FAIL(line << ": " << status);
  SUCCEED();
}

void CheckError(const Status& status, StatusCode code, std::string_view text,
                const Catch::SourceLineInfo& line) {
  INFO(line << ": " << status);
  CHECK(absl::StatusCodeToString(status.code()) == absl::StatusCodeToString(code));
  CHECK_THAT(std::string(Message(status)), Contains(std::string(text)));
}

}  // namespace exampled
