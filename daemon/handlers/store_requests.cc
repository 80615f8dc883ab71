#include <algorithm>

#include "base/text.h"
#include "daemon/handlers/requests.h"
#include "daemon/session/call.h"
#include "storage/maintenance/integrity_check.h"
#include "storage/sqlite/snapshot.h"

namespace exampled::daemon {
namespace {

Task RunIntegrityCheck(Call& call, storage::IntegrityCheck& check) {
  while (!check.done()) {
    CO_RETURN_IF_ERROR(
        co_await call.Read([&](storage::Reader& reader) { return reader.Check(check); }));
    call.SendProgress(std::min(check.records(), check.total_records()), check.total_records());
  }
  co_return OkStatus();
}

// Finishes any pending purge and then takes a snapshot, which therefore holds nothing that was
// erased before it.
Task TakeSnapshot(Service& service, std::shared_ptr<storage::Snapshot>& snapshot) {
  storage::PurgePass pass;
  for (bool purging = true; purging;) {
    CO_RETURN_IF_ERROR(
        co_await RetryWhileBusy(service.runtime, [&](storage::Store& store) -> StatusOr<bool> {
          // A store that is too damaged to purge needs a backup all the more.
          const StatusOr<bool> more = store.PurgeStep(pass);
          if (!absl::IsDataLoss(more.status())) RETURN_IF_ERROR(more.status());
          purging = more.value_or(false);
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
  storage::IntegrityCheck check;
  CO_RETURN_IF_ERROR(co_await RunIntegrityCheck(call, check));
  wire::Checked& checked = *call.reply().mutable_checked();
  checked.set_collections(check.collections());
  checked.set_records(check.records());
  for (const std::string& problem : check.problems()) checked.add_problems(Printable(problem));
  co_return OkStatus();
}

Task HandleBackup(Service& service, Call& call) {
  std::shared_ptr<storage::Snapshot> snapshot;
  CO_RETURN_IF_ERROR(co_await TakeSnapshot(service, snapshot));
  // A restore runs this same check, and the user should learn of any damage before then.
  storage::IntegrityCheck check;
  CO_RETURN_IF_ERROR(co_await RunIntegrityCheck(call, check));

  for (uint64_t left = snapshot->bytes(); left != 0;) {
    CO_RETURN_IF_ERROR(co_await call.Until([&] { return call.can_send(); }));
    const size_t part_bytes = std::min<uint64_t>(call.limits().read_batch_bytes, left);
    CO_RETURN_IF_ERROR(co_await call.Reserve(part_bytes, "the backup"));
    wire::Reply reply;
    wire::BackupPart& part = *reply.mutable_backup_part();
    part.set_total_bytes(snapshot->bytes());
    std::string& data = *part.mutable_data();
    data.resize(part_bytes);
    CO_RETURN_IF_ERROR(co_await service.runtime.writer.Maintain(
        data.size(), [&](storage::Store& /*store*/) { return snapshot->Read(data); }));
    left -= data.size();
    if (left == 0 && (snapshot->damaged() || !check.problems().empty())) {
      part.set_damaged(true);
      call.SendNotices(
          {"the store is damaged, and so is this backup: " +
           (check.problems().empty() ? "a page fails its checksum" : check.problems().front())});
    }
    call.SetMemoryUsage(0);
    call.Send(std::move(reply));
  }
  call.reply().mutable_done();
  co_return OkStatus();
}

}  // namespace exampled::daemon
