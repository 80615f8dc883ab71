#include "tests/support/test.h"

#include <cstdlib>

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

bool FullSize() {
  const char* const size = std::getenv("EXAMPLED_TORTURE");
  return size != nullptr && std::string_view(size) == "full";
}

void ReportCount(size_t count, std::string_view what) { fmt::print("{} {}\n", count, what); }

}  // namespace exampled
