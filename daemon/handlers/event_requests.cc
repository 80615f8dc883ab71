#include "daemon/events/events.h"
#include "daemon/handlers/requests.h"
#include "daemon/session/call.h"

namespace exampled::daemon {

Task HandleLogEvents(Service& service, Call& call) {
  call.reply().mutable_done();
  co_return co_await service.events.Log(call.request().log_events());
}

}  // namespace exampled::daemon
