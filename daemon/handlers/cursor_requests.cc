#include "daemon/config/access.h"
#include "daemon/events/events.h"
#include "daemon/handlers/requests.h"
#include "daemon/session/call.h"

namespace exampled::daemon {

Task HandleCommitCursor(Service& service, Call& call) {
  service.events.Note({});
  call.reply().mutable_done();
  const wire::CommitCursor& request = call.request().commit_cursor();
  const storage::CollectionLimits limits = service.config.LimitsOf(request.collection());
  co_return co_await call.Write([&](storage::Writer& writer) {
    return writer.CommitCursor(request, call.peer().uid, limits);
  });
}

Task HandleListCursors(Service& service, Call& call) {
  const std::string& collection = call.request().list_cursors().collection();
  std::optional<storage::Owner> owner;
  if (!May(service.config, call.peer(), Right::kManage, collection)) owner = call.peer().uid;
  co_return co_await call.Read([&](storage::Reader& reader) {
    return reader.ListCursors(collection, owner, *call.reply().mutable_cursors());
  });
}

Task HandleDeleteCursor(Service& service, Call& call) {
  const wire::DeleteCursor& request = call.request().delete_cursor();
  CO_RETURN_IF_ERROR(co_await call.Remove([&](storage::Writer& writer) {
    return writer.DeleteCursor(request,
                               request.has_owner_uid() ? request.owner_uid() : call.peer().uid);
  }));
  service.changes.Announce(request.collection());
  call.reply().mutable_done();
  // On a nearly full disk, a user who deletes a cursor wants the space of its saved state back.
  if (service.runtime.monitor.IsShortOfRoom())
    (co_await PurgeRemoved(service.runtime, PurgeMode::kRoutine)).IgnoreError();
  co_return OkStatus();
}

}  // namespace exampled::daemon
