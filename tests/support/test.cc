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

void Skip(std::string_view reason, const Catch::SourceLineInfo& line) {
  const char* const forbidden = std::getenv("EXAMPLED_NO_SKIPS");
  if (forbidden != nullptr && *forbidden != '\0') {
    FAIL(line << ": EXAMPLED_NO_SKIPS is set, but this test cannot run: " << reason);
  }
  WARN("SKIPPED: " << reason);
}

void ReportCount(size_t count, std::string_view what) { fmt::print("{} {}\n", count, what); }

}  // namespace exampled
