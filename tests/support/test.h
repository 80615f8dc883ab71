// The header that every test includes. It provides Catch2 and assertions on statuses.
#pragma once

#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>

#include "base/status.h"

// Debian 12 has Catch2 2, and Debian 13 has Catch2 3.
#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
namespace exampled {
using Catch::Approx;
inline auto Contains(const std::string& text) { return Catch::Matchers::ContainsSubstring(text); }
}  // namespace exampled
#else
#include <catch2/catch.hpp>
namespace exampled {
using Catch::Matchers::Contains;
}  // namespace exampled
#endif

namespace exampled {

using Catch::Matchers::EndsWith;
using Catch::Matchers::StartsWith;

// Sanitized programs reserve terabytes and keep freed memory, so their memory use is meaningless.
inline constexpr bool kSanitized = EXAMPLED_SANITIZED;

// scripts/test-ports sets this under qemu-user, which has no sandbox and ignores limits on memory.
inline const bool kEmulated = std::getenv("EXAMPLED_EMULATED") != nullptr;

// Whether a program's memory can be measured and limited.
inline const bool kMemoryIsReal = !kSanitized && !kEmulated;

// Returns whether scripts/torture has asked for full-size tests.
bool FullSize();

// Prints a figure that a test has counted, such as how many cases it tried.
void ReportCount(size_t count, std::string_view what);

// Prints the line by which CTest knows a skipped test, since Catch2 2 has no skips of its own.
// Fails the test instead if EXAMPLED_NO_SKIPS is set.
void Skip(std::string_view reason, const Catch::SourceLineInfo& line);

inline const Status& StatusOf(const Status& status) { return status; }
template <typename T>
const Status& StatusOf(const StatusOr<T>& result) {
  return result.status();
}

// Ends the test unless `status` is OK.
void RequireOk(const Status& status, const Catch::SourceLineInfo& line);

// Fails the test unless `status` has this code and a message that contains `text`.
void CheckError(const Status& status, StatusCode code, std::string_view text,
                const Catch::SourceLineInfo& line);

template <typename T>
T ValueOf(StatusOr<T> result, const Catch::SourceLineInfo& line) {
  RequireOk(result.status(), line);
  return *std::move(result);
}

}  // namespace exampled

#define REQUIRE_OK(...) \
  ::exampled::RequireOk(::exampled::StatusOf(__VA_ARGS__), CATCH_INTERNAL_LINEINFO)

// Gives the value of a StatusOr, and ends the test if it holds an error.
#define VALUE(...) ::exampled::ValueOf((__VA_ARGS__), CATCH_INTERNAL_LINEINFO)

// Checks an error's code and message, as in CHECK_ERROR(Open(path), kNotFound, "no such file").
#define CHECK_ERROR(result, code, text)                                                \
  ::exampled::CheckError(::exampled::StatusOf(result), ::absl::StatusCode::code, text, \
                         CATCH_INTERNAL_LINEINFO)

// Leaves a test that needs something which this machine lacks, such as root or the corpus. CTest
// reports it as skipped, or as failed if EXAMPLED_NO_SKIPS is set, as it is in CI.
#define SKIP_UNLESS(condition, reason)                                          \
  do {                                                                          \
    if (!(condition)) return ::exampled::Skip(reason, CATCH_INTERNAL_LINEINFO); \
  } while (false)

// Leaves a test that cannot work in this kind of build, such as a sanitized or an emulated one.
// CTest reports it as skipped, in CI too.
#define SKIP_IN_BUILD(condition, reason) \
  do {                                   \
    if (condition) {                     \
      WARN("SKIPPED: " << (reason));     \
      return;                            \
    }                                    \
  } while (false)
