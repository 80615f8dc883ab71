#include "daemon/call.h"
#include "daemon/requests.h"

namespace exampled::daemon {

Task HandleCommitCursor(Call& call) {
  call.reply().mutable_done();
  co_return co_await call.Write([&](storage::Writer& writer) {
    return writer.CommitCursor(call.request().commit_cursor(), call.peer().uid);
  });
}

Task HandleListCursors(Call& call) {
  co_return co_await call.Read([&](storage::Reader& reader) {
    return reader.ListCursors(call.request().list_cursors().collection(), std::nullopt,
                              *call.reply().mutable_cursors());
  });
}

Task HandleDeleteCursor(Call& call) {
  const wire::DeleteCursor& request = call.request().delete_cursor();
  CO_RETURN_IF_ERROR(co_await call.Write(
      [&](storage::Writer& writer) { return writer.DeleteCursor(request, call.peer().uid); }));
  call.service().changes.Announce(request.collection());
  call.reply().mutable_done();
  co_return OkStatus();
}

}  // namespace exampled::daemon
