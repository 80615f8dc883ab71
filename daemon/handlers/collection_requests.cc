#include <unistd.h>

#include "daemon/config/access.h"
#include "daemon/handlers/requests.h"
#include "daemon/session/call.h"

namespace exampled::daemon {
namespace {

Task CountVisible(Service& service, Call& call, storage::Totals& totals) {
  if (!IsAdmin(call.peer())) {
    wire::CollectionList list;
    CO_RETURN_IF_ERROR(co_await ListVisible(service, call, list));
    totals.collections = list.collections_size();
    for (const wire::CollectionInfo& collection : list.collections())
      totals.records += static_cast<int64_t>(collection.records());
  } else if (const std::optional<storage::Totals> known = service.runtime.monitor.totals()) {
    totals = *known;
  } else {
    co_return co_await service.runtime.writer.Maintain(0, [&](storage::Store& store) -> Status {
      ASSIGN_OR_RETURN(totals, store.CountTotals());
      return OkStatus();
    });
  }
  co_return OkStatus();
}

}  // namespace

Task ListVisible(Service& service, Call& call, wire::CollectionList& visible) {
  if (IsAdmin(call.peer()))
    co_return co_await call.Read([&](storage::Reader& reader) { return reader.List(visible); });
  // Anyone else has rights only on collections that the configuration names.
  std::vector<std::string> names;
  for (const auto& [name, collection] : service.config.collections) {
    if (May(service.config, call.peer(), Right::kAny, name)) names.push_back(name);
  }
  co_return co_await call.Read([&](storage::Reader& reader) {
    for (const std::string& name : names) RETURN_IF_ERROR(reader.List(name, visible));
    return OkStatus();
  });
}

Task HandleList(Service& service, Call& call) {
  return ListVisible(service, call, *call.reply().mutable_collections());
}

Task HandleStatus(Service& service, Call& call) {
  if (const Status stopped = service.runtime.monitor.Writable(); !stopped.ok())
    call.SendNotices({std::string(Message(stopped))});
  storage::Totals totals;
  CO_RETURN_IF_ERROR(co_await CountVisible(service, call, totals));
  wire::DaemonStatus& status = *call.reply().mutable_status();
  status.set_version(EXAMPLED_VERSION);
  status.set_pid(::getpid());
  status.set_started_unix_ms(service.started_unix_ms);
  status.set_state_dir(service.config.state_dir);
  status.set_sysfs(service.config.sysfs);
  status.set_collections(totals.collections);
  status.set_records(totals.records);
  // Only admins get the remaining fields, which would reveal other users' activity.
  if (!IsAdmin(call.peer())) co_return OkStatus();
  const storage::DiskUsage usage = service.runtime.monitor.Usage();
  status.set_connections(service.sessions.connections);
  status.set_store_bytes(usage.store_bytes);
  status.set_free_bytes(usage.free_bytes);
  co_return OkStatus();
}

}  // namespace exampled::daemon
