#include <unistd.h>

#include "daemon/call.h"
#include "daemon/log.h"
#include "daemon/requests.h"
#include "proto/text.h"

namespace exampled::daemon {

Task HandleList(Call& call) {
  co_return co_await call.Read(
      [&](storage::Reader& reader) { return reader.List(*call.reply().mutable_collections()); });
}

Task HandleStatus(Call& call) {
  const Service& service = call.service();
  wire::CollectionList list;
  storage::DiskUsage usage;
  CO_RETURN_IF_ERROR(co_await call.Read([&](storage::Reader& reader) {
    usage = service.store.Usage();
    return reader.List(list);
  }));
  wire::DaemonStatus& status = *call.reply().mutable_status();
  status.set_version(EXAMPLED_VERSION);
  status.set_pid(::getpid());
  status.set_started_unix_ms(service.started_unix_ms);
  status.set_state_dir(service.config.state_dir);
  status.set_connections(service.connections);
  status.set_collections(list.collections_size());
  for (const wire::CollectionInfo& collection : list.collections()) {
    status.set_records(status.records() + collection.records());
  }
  status.set_store_bytes(usage.store_bytes);
  status.set_free_bytes(usage.free_bytes);
  co_return OkStatus();
}

Task HandleDelete(Call& call) {
  const std::string& collection = call.request().delete_().collection();
  uint64_t records = 0;
  CO_RETURN_IF_ERROR(co_await call.Write([&](storage::Writer& writer) -> Status {
    ASSIGN_OR_RETURN(records, writer.DeleteCollection(collection));
    return OkStatus();
  }));
  call.service().changes.Announce(collection);
  Log(Severity::kInfo, "uid {} deleted collection {} with {}", call.peer().uid, Quote(collection),
      Plural(records, "record"));
  call.reply().mutable_deleted()->set_records(records);
  const Status swept = co_await Sweep(call.service());
  co_return Annotate(swept,
                     "the collection is deleted, but its bytes stay in the store's files until the "
                     "next delete or start");
}

}  // namespace exampled::daemon
