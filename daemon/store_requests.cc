#include <algorithm>

#include <exampled/limits.h>

#include "daemon/call.h"
#include "daemon/requests.h"
#include "proto/text.h"
#include "storage/checkup.h"

namespace exampled::daemon {
namespace {

Task SendCopy(Call& call, const storage::Store::Copy& copy) {
  for (uint64_t offset = 0; offset < copy.bytes;) {
    CO_RETURN_IF_ERROR(co_await call.Until([&] { return call.has_room(); }));
    wire::Reply reply;
    reply.mutable_backup_part()->set_total_bytes(copy.bytes);
    std::string& data = *reply.mutable_backup_part()->mutable_data();
    data.resize(std::min<uint64_t>(kReadBatchBytes, copy.bytes - offset));
    CO_RETURN_IF_ERROR(co_await call.service().writer.Maintain(
        [&](storage::Store& store) { return store.ReadCopy(copy, offset, data); }));
    offset += data.size();
    call.Send(std::move(reply));
  }
  co_return OkStatus();
}

}  // namespace

Task HandleCheck(Call& call) {
  storage::Checkup checkup;
  while (!checkup.done()) {
    CO_RETURN_IF_ERROR(
        co_await call.Read([&](storage::Reader& reader) { return reader.Check(checkup); }));
  }
  wire::Checked& checked = *call.reply().mutable_checked();
  checked.set_collections(checkup.collections());
  checked.set_records(checkup.records());
  for (const std::string& problem : checkup.problems()) checked.add_problems(Printable(problem));
  co_return OkStatus();
}

Task HandleBackup(Call& call) {
  Service& service = call.service();
  std::optional<storage::Store::Copy> copy;
  CO_RETURN_IF_ERROR(co_await Persist(service, [&](storage::Store& store) -> StatusOr<bool> {
    ASSIGN_OR_RETURN(copy, store.BeginCopy());
    return copy.has_value();
  }));
  Status status = co_await SendCopy(call, *copy);
  status.Update(co_await service.writer.Maintain([&](storage::Store& store) {
    store.EndCopy(*copy);
    return OkStatus();
  }));
  call.reply().mutable_done();
  co_return status;
}

}  // namespace exampled::daemon
