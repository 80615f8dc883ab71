#include "daemon/events/events.h"
#include "daemon/handlers/index_updates.h"
#include "daemon/handlers/requests.h"
#include "daemon/session/call.h"

namespace exampled::daemon {

Task HandleAppend(Service& service, Call& call) {
  const wire::Append& request = call.request().append();
  const storage::CollectionLimits limits = service.config.LimitsOf(request.collection());
  if (request.replace())
    (co_await UpdateIndexesForErasure(call, request.collection())).IgnoreError();
  wire::Appended result;
  Status append_status;
  const auto append = [&](storage::Writer& writer) -> Status {
    ASSIGN_OR_RETURN(const auto check, service.appends.validator.For(writer, request.collection()));
    return append_status = writer.Append(request, call.records(), call.peer().uid, check, result,
                                         limits, call.pipeline());
  };
  const Status status =
      co_await call.Write(append, service.config.CommitDelayOf(request.collection()));
  if (!status.ok()) service.events.Note({.refusals = 1});
  if (status.ok()) {
    service.appends.NoteAppend(request.collection(), result.counts(), ExampleBytes(call.records()));
    *call.reply().mutable_appended() = std::move(result);
    // A batch that is sent again may not have been purged after the first time.
    if (request.replace()) co_return co_await FinishErasure(service, call, request.collection());
  } else if (status == append_status && !request.skip_invalid() && !result.refusals().empty()) {
    *call.reply().mutable_error()->mutable_refusal() = result.refusals(0);
  }
  co_return status;
}

Task HandleClaimSource(Service& service, Call& call) {
  const wire::ClaimSource& request = call.request().claim_source();
  const storage::CollectionLimits limits = service.config.LimitsOf(request.collection());
  co_return co_await call.Write([&](storage::Writer& writer) {
    return writer.ClaimSource(request, call.peer().uid, *call.reply().mutable_source_claimed(),
                              limits);
  });
}

}  // namespace exampled::daemon
