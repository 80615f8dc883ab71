#include "base/status.h"

#include <system_error>

namespace exampled {

Status ErrorKind::Make(fmt::string_view format, fmt::format_args args) const {
  return {code, fmt::vformat(format, args)};
}

Status Annotate(const Status& status, std::string_view context) {
  if (status.ok()) return status;
  return ErrorKind{status.code()}("{}: {}", context, Message(status));
}

Status SystemError(int error, std::string_view context) {
  const StatusCode code = error == 0 ? StatusCode::kUnknown : absl::ErrnoToStatusCode(error);
  return ErrorKind{code}("{}: {}", context, std::generic_category().message(error));
}

}  // namespace exampled
