#include <algorithm>

#include <exampled/limits.h>

#include "daemon/call.h"
#include "daemon/requests.h"
#include "proto/text.h"
#include "storage/checkup.h"
#include "storage/snapshot.h"

namespace exampled::daemon {
namespace {

Task RunCheckup(Call& call, storage::Checkup& checkup) {
  while (!checkup.done()) {
    CO_RETURN_IF_ERROR(
        co_await call.Read([&](storage::Reader& reader) { return reader.Check(checkup); }));
  }
  co_return OkStatus();
}

// First finishes any purge, so that the snapshot holds nothing that was erased before it.
Task TakeSnapshot(Service& service, std::shared_ptr<storage::Snapshot>& snapshot) {
  for (bool purging = true; purging;) {
    CO_RETURN_IF_ERROR(
        co_await Persist(service.runtime, [&](storage::Store& store) -> StatusOr<bool> {
          // A store that is too damaged to purge is worth copying all the more.
          purging = store.Tidy().value_or(false);
          if (purging) return true;
          ASSIGN_OR_RETURN(snapshot, store.TakeSnapshot());
          return snapshot != nullptr;
        }));
    if (service.runtime.stopping) co_return ShuttingDown();
  }
  co_return OkStatus();
}

}  // namespace

Task HandleCheck(Service& /*service*/, Call& call) {
  storage::Checkup checkup;
  CO_RETURN_IF_ERROR(co_await RunCheckup(call, checkup));
  wire::Checked& checked = *call.reply().mutable_checked();
  checked.set_collections(checkup.collections());
  checked.set_records(checkup.records());
  for (const std::string& problem : checkup.problems()) checked.add_problems(Printable(problem));
  co_return OkStatus();
}

Task HandleBackup(Service& service, Call& call) {
  std::shared_ptr<storage::Snapshot> snapshot;
  CO_RETURN_IF_ERROR(co_await TakeSnapshot(service, snapshot));
  // A restore makes this same check, and the user should not learn of the damage only then.
  storage::Checkup checkup;
  CO_RETURN_IF_ERROR(co_await RunCheckup(call, checkup));

  for (uint64_t left = snapshot->bytes(); left != 0;) {
    CO_RETURN_IF_ERROR(co_await call.Until([&] { return call.has_room(); }));
    wire::Reply reply;
    wire::BackupPart& part = *reply.mutable_backup_part();
    part.set_total_bytes(snapshot->bytes());
    std::string& data = *part.mutable_data();
    data.resize(std::min<uint64_t>(kReadBatchBytes, left));
    CO_RETURN_IF_ERROR(co_await service.runtime.writer.Maintain(
        data.size(), [&](storage::Store& /*store*/) { return snapshot->Read(data); }));
    left -= data.size();
    if (left == 0 && (snapshot->damaged() || !checkup.problems().empty())) {
      part.set_damaged(true);
      call.SendNotices({"the store is damaged, and so is this backup: " +
                        (checkup.problems().empty() ? "a page fails its checksum"
                                                    : checkup.problems().front())});
    }
    call.Send(std::move(reply));
  }
  call.reply().mutable_done();
  co_return OkStatus();
}

}  // namespace exampled::daemon
