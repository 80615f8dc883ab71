#include "daemon/handlers/requests.h"

#include "daemon/config/access.h"
#include "daemon/session/call.h"

namespace exampled::daemon {
namespace {

Task Fail(Status status) { co_return status; }

// Returns whether the request is a change. A connection's changes take effect in the order in which
// they were sent; see protocol.proto.
bool IsChange(const wire::Request& request) {
  switch (request.body_case()) {
    case wire::Request::kAppend:
    case wire::Request::kClaimSource:
    case wire::Request::kUploadState:
    case wire::Request::kCommitCursor:
    case wire::Request::kCommitCursors:
    case wire::Request::kDeleteCursor:
    case wire::Request::kSetSchema:
    case wire::Request::kErase:
    case wire::Request::kDelete:
    case wire::Request::kRunWorker:
    case wire::Request::kResetWorker:
      return true;
    default:
      return false;
  }
}

Task Dispatch(Service& service, Call& call) {
  switch (call.request().body_case()) {
    case wire::Request::kAppend:
      return HandleAppend(service, call);
    case wire::Request::kClaimSource:
      return HandleClaimSource(service, call);
    case wire::Request::kRead:
      return HandleRead(service, call);
    case wire::Request::kPin:
      return HandlePin(service, call);
    case wire::Request::kGet:
      return HandleGet(service, call);
    case wire::Request::kCount:
      return HandleCount(service, call);
    case wire::Request::kCountBy:
      return HandleCountBy(service, call);
    case wire::Request::kSample:
      return HandleSample(service, call);
    case wire::Request::kSetPriorities:
      return HandleSetPriorities(service, call);
    case wire::Request::kDescribe:
      return HandleDescribe(service, call);
    case wire::Request::kInferSchema:
      return HandleInferSchema(service, call);
    case wire::Request::kSetSchema:
      return HandleSetSchema(service, call);
    case wire::Request::kGetSchema:
      return HandleGetSchema(service, call);
    case wire::Request::kUploadState:
      return HandleUploadState(service, call);
    case wire::Request::kCommitCursor:
    case wire::Request::kCommitCursors:
      return HandleCommitCursors(service, call);
    case wire::Request::kListCursors:
      return HandleListCursors(service, call);
    case wire::Request::kDeleteCursor:
      return HandleDeleteCursor(service, call);
    case wire::Request::kList:
      return HandleList(service, call);
    case wire::Request::kStatus:
      return HandleStatus(service, call);
    case wire::Request::kDelete:
      return HandleDelete(service, call);
    case wire::Request::kErase:
      return HandleErase(service, call);
    case wire::Request::kListWorkers:
      return HandleListWorkers(service, call);
    case wire::Request::kRunWorker:
      return HandleRunWorker(service, call);
    case wire::Request::kResetWorker:
      return HandleResetWorker(service, call);
    case wire::Request::kCheck:
      return HandleCheck(service, call);
    case wire::Request::kBackup:
      return HandleBackup(service, call);
    case wire::Request::kLogEvents:
      return HandleLogEvents(service, call);
    case wire::Request::kMetrics:
      return HandleMetrics(service, call);
    case wire::Request::kHello:
      return Fail(InvalidArgument("Hello comes only once"));
    default:
      return Fail(Unimplemented("exampled " EXAMPLED_VERSION " does not know this request"));
  }
}

}  // namespace

Task Handle(Service& service, Call& call) {
  CO_RETURN_IF_ERROR(Authorize(service.config, call.peer(), call.request()));
  if (IsChange(call.request())) CO_RETURN_IF_ERROR(co_await call.AcquireChangeGate());
  co_return co_await Dispatch(service, call);
}

}  // namespace exampled::daemon
