// Helpers that make absl::Status errors, add context to them, and return them to the caller.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <fmt/format.h>

namespace exampled {

using absl::OkStatus;
using absl::Status;
using absl::StatusCode;
using absl::StatusOr;

// A function object that makes errors of one code: `NotFound("no cursor {}", name)`.
struct ErrorKind {
  StatusCode code;

  template <typename... Args>
  [[nodiscard]] Status operator()(fmt::format_string<Args...> format, Args&&... args) const {
#if FMT_VERSION >= 100000
    return Make(format.get(), fmt::make_format_args(args...));
#else
    return Make(format, fmt::make_format_args(args...));
#endif
  }
  [[gnu::cold]] Status Make(fmt::string_view format, fmt::format_args args) const;
};

inline constexpr ErrorKind Aborted{StatusCode::kAborted};
inline constexpr ErrorKind AlreadyExists{StatusCode::kAlreadyExists};
inline constexpr ErrorKind Cancelled{StatusCode::kCancelled};
inline constexpr ErrorKind DataLoss{StatusCode::kDataLoss};
inline constexpr ErrorKind DeadlineExceeded{StatusCode::kDeadlineExceeded};
inline constexpr ErrorKind FailedPrecondition{StatusCode::kFailedPrecondition};
inline constexpr ErrorKind Internal{StatusCode::kInternal};
inline constexpr ErrorKind InvalidArgument{StatusCode::kInvalidArgument};
inline constexpr ErrorKind NotFound{StatusCode::kNotFound};
inline constexpr ErrorKind OutOfRange{StatusCode::kOutOfRange};
inline constexpr ErrorKind PermissionDenied{StatusCode::kPermissionDenied};
inline constexpr ErrorKind ResourceExhausted{StatusCode::kResourceExhausted};
inline constexpr ErrorKind Unavailable{StatusCode::kUnavailable};
inline constexpr ErrorKind Unimplemented{StatusCode::kUnimplemented};

inline std::string_view Message(const Status& status) {
  return {status.message().data(), status.message().size()};
}

// Returns the error as "CONTEXT: MESSAGE", with the same code. An OK status stays OK.
Status Annotate(const Status& status, std::string_view context);

// Makes an error like "CONTEXT: No such file or directory", with the code that fits an errno value.
Status SystemError(int error, std::string_view context);

}  // namespace exampled

#define EXAMPLED_JOIN_INNER(a, b) a##b
#define EXAMPLED_JOIN(a, b) EXAMPLED_JOIN_INNER(a, b)

#define RETURN_IF_ERROR(expression)                                        \
  do {                                                                     \
    if (::absl::Status failure = (expression); !failure.ok()) [[unlikely]] \
      return failure;                                                      \
  } while (false)

#define ASSIGN_OR_RETURN(target, expression) \
  EXAMPLED_ASSIGN(EXAMPLED_JOIN(result_, __LINE__), target, expression)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations.
#define EXAMPLED_ASSIGN(result, target, expression) \
  auto result = (expression);                       \
  if (!result.ok()) [[unlikely]]                    \
    return result.status();                         \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
