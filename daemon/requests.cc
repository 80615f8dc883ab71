#include "daemon/requests.h"

#include "daemon/access.h"
#include "daemon/call.h"

namespace exampled::daemon {
namespace {

Task Fail(Status status) { co_return status; }

}  // namespace

bool IsChange(const wire::Request& request) {
  switch (request.body_case()) {
    case wire::Request::kAppend:
    case wire::Request::kClaimSource:
    case wire::Request::kCommitCursor:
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

Task Handle(Call& call) {
  if (Status allowed = Authorize(call.service().config, call.peer(), call.request());
      !allowed.ok()) {
    return Fail(std::move(allowed));
  }
  switch (call.request().body_case()) {
    case wire::Request::kAppend:
      return HandleAppend(call);
    case wire::Request::kClaimSource:
      return HandleClaimSource(call);
    case wire::Request::kRead:
      return HandleRead(call);
    case wire::Request::kPin:
      return HandlePin(call);
    case wire::Request::kGet:
      return HandleGet(call);
    case wire::Request::kCount:
      return HandleCount(call);
    case wire::Request::kDescribe:
      return HandleDescribe(call);
    case wire::Request::kInferSchema:
      return HandleInferSchema(call);
    case wire::Request::kSetSchema:
      return HandleSetSchema(call);
    case wire::Request::kGetSchema:
      return HandleGetSchema(call);
    case wire::Request::kCommitCursor:
      return HandleCommitCursor(call);
    case wire::Request::kListCursors:
      return HandleListCursors(call);
    case wire::Request::kDeleteCursor:
      return HandleDeleteCursor(call);
    case wire::Request::kList:
      return HandleList(call);
    case wire::Request::kStatus:
      return HandleStatus(call);
    case wire::Request::kDelete:
      return HandleDelete(call);
    case wire::Request::kErase:
      return HandleErase(call);
    case wire::Request::kListWorkers:
      return HandleListWorkers(call);
    case wire::Request::kRunWorker:
      return HandleRunWorker(call);
    case wire::Request::kResetWorker:
      return HandleResetWorker(call);
    case wire::Request::kCheck:
      return HandleCheck(call);
    case wire::Request::kBackup:
      return HandleBackup(call);
    case wire::Request::kLogEvents:
      return HandleLogEvents(call);
    case wire::Request::kHello:
      return Fail(InvalidArgument("Hello comes only once"));
    default:
      return Fail(Unimplemented("exampled " EXAMPLED_VERSION " does not know this request"));
  }
}

}  // namespace exampled::daemon
