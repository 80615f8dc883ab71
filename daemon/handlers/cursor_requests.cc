#include "daemon/config/access.h"
#include "daemon/events/events.h"
#include "daemon/handlers/requests.h"
#include "daemon/session/call.h"

namespace exampled::daemon {

Task HandleUploadState(Service& service, Call& call) {
  call.reply().mutable_done();
  const wire::UploadState& request = call.request().upload_state();
  const storage::CollectionLimits limits = service.config.LimitsOf(request.collection());
  co_return co_await call.Write([&](storage::Writer& writer) {
    return writer.UploadState(request, call.peer().uid, limits);
  });
}

Task HandleCommitCursors(Service& service, Call& call) {
  service.events.Note({});
  call.reply().mutable_done();
  const wire::Request& request = call.request();
  std::vector<const wire::CommitCursor*> commits;
  if (request.has_commit_cursor()) commits.push_back(&request.commit_cursor());
  for (const wire::CommitCursor& commit : request.commit_cursors().commits())
    commits.push_back(&commit);
  const storage::CollectionLimits limits =
      service.config.LimitsOf(commits.empty() ? "" : commits.front()->collection());
  bool needs_purge = false;
  CO_RETURN_IF_ERROR(co_await call.Write([&](storage::Writer& writer) -> Status {
    RETURN_IF_ERROR(writer.CommitCursors(commits, call.peer().uid, limits));
    ASSIGN_OR_RETURN(needs_purge, writer.HasStatesToPurge());
    return OkStatus();
  }));
  if (needs_purge) service.upkeep.PurgeInTime();
  co_return OkStatus();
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
  bool needs_purge = false;
  CO_RETURN_IF_ERROR(co_await call.Remove([&](storage::Writer& writer) -> Status {
    RETURN_IF_ERROR(writer.DeleteCursor(
        request, request.has_owner_uid() ? request.owner_uid() : call.peer().uid));
    ASSIGN_OR_RETURN(needs_purge, writer.HasStatesToPurge());
    return OkStatus();
  }));
  service.changes.Announce(request.collection());
  call.reply().mutable_done();
  // A user who deletes a cursor wants its state's space back, if that is large or the disk is full.
  if (needs_purge || service.runtime.monitor.IsShortOfRoom())
    (co_await PurgeRemoved(service.runtime, PurgeMode::kRoutine)).IgnoreError();
  co_return OkStatus();
}

}  // namespace exampled::daemon
