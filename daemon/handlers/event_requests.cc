#include <algorithm>

#include "base/protobuf.h"
#include "daemon/events/events.h"
#include "daemon/handlers/requests.h"
#include "daemon/session/call.h"
#include "exampled/proto/event.pb.h"

namespace exampled::daemon {

Task HandleLogEvents(Service& service, Call& call) {
  const wire::LogEvents& request = call.request().log_events();
  // Each event in turn is parsed and serialized again, and all are written together.
  uint64_t largest = 0;
  for (const std::string& event : request.events())
    largest = std::max(largest, event.size() + ParsedSize(event, *tf::Event::descriptor()));
  CO_RETURN_IF_ERROR(co_await call.Reserve(largest + 3 * request.ByteSizeLong(), "the events"));
  call.reply().mutable_done();
  co_return co_await service.events.Log(request);
}

}  // namespace exampled::daemon
