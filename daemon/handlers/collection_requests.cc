#include <unistd.h>

#include "daemon/config/access.h"
#include "daemon/handlers/requests.h"
#include "daemon/session/call.h"

namespace exampled::daemon {

Task ListVisible(Service& service, Call& call, wire::CollectionList& visible) {
  wire::CollectionList all;
  CO_RETURN_IF_ERROR(co_await call.Read([&](storage::Reader& reader) { return reader.List(all); }));
  for (wire::CollectionInfo& collection : *all.mutable_collections()) {
    if (May(service.config, call.peer(), Right::kAny, collection.name()))
      *visible.add_collections() = std::move(collection);
  }
  co_return OkStatus();
}

Task HandleList(Service& service, Call& call) {
  return ListVisible(service, call, *call.reply().mutable_collections());
}

Task HandleStatus(Service& service, Call& call) {
  if (const Status stopped = service.runtime.monitor.Writable(); !stopped.ok())
    call.SendNotices({std::string(Message(stopped))});
  wire::CollectionList list;
  CO_RETURN_IF_ERROR(co_await ListVisible(service, call, list));
  wire::DaemonStatus& status = *call.reply().mutable_status();
  status.set_version(EXAMPLED_VERSION);
  status.set_pid(::getpid());
  status.set_started_unix_ms(service.started_unix_ms);
  status.set_state_dir(service.config.state_dir);
  status.set_collections(list.collections_size());
  for (const wire::CollectionInfo& collection : list.collections()) {
    status.set_records(status.records() + collection.records());
  }
  // Only admins get the remaining fields, which would reveal other users' activity.
  if (!IsAdmin(call.peer())) co_return OkStatus();
  const storage::DiskUsage usage = service.runtime.monitor.Usage();
  status.set_connections(service.sessions.connections);
  status.set_store_bytes(usage.store_bytes);
  status.set_free_bytes(usage.free_bytes);
  co_return OkStatus();
}

}  // namespace exampled::daemon
