#include "daemon/workers/worker_stream.h"

#include "base/bytes.h"
#include "base/wire_format.h"
#include "tests/support/test.h"

namespace exampled::daemon {
namespace {

// Returns the outcome of a run whose only frame has these two `end` fields.
Status OutcomeOf(std::string_view first, std::string_view second) {
  std::string body;
  AppendField(2, first, body);
  AppendField(2, second, body);
  std::string frame;
  AppendFixed(static_cast<uint32_t>(body.size()), frame);
  const auto commit = [](std::span<const RecordView> /*records*/) { return OkStatus(); };
  WorkerStream stream(false, commit);
  RETURN_IF_ERROR(stream.Received(
      (frame + body).copy(stream.ReceiveBuffer().data(), stream.ReceiveBuffer().size())));
  return stream.end().value_or(Internal("there is no end"));
}

}  // namespace

TEST_CASE("A worker's second end does not hide an error or garbage in its first") {
  REQUIRE_OK(OutcomeOf("", ""));
  CHECK_ERROR(OutcomeOf("\x08\x05", ""), kAborted, "error code 5");
  CHECK_ERROR(OutcomeOf("\x08", "\x05"), kInvalidArgument, "garbage");
}

}  // namespace exampled::daemon
