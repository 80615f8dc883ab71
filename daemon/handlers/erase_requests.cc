#include <algorithm>

#include "base/text.h"
#include "daemon/handlers/filtered_scan.h"
#include "daemon/handlers/index_updates.h"
#include "daemon/handlers/requests.h"
#include "daemon/runtime/log.h"
#include "daemon/session/call.h"

namespace exampled::daemon {
namespace {

Status CheckSelection(const wire::Erase& request) {
  wire::Selection rest = request.selection();
  const bool narrowed = rest.has_since() || rest.has_until() || !rest.where().empty();
  rest.clear_since();
  rest.clear_until();
  rest.clear_where();
  const int ways = int{narrowed} + int{request.all()} + int{!request.tokens().empty()};
  if (rest.ByteSizeLong() == 0 && ways == 1) return OkStatus();
  return InvalidArgument(
      "an erasure takes `all`, or tokens, or else some of `since`, `until` and `where`");
}

// Erases the records that match. It continues if the client disconnects, because half an erasure is
// worse than all or none.
Task EraseMatches(Service& service, Call& call, FilteredScan& source, uint64_t& erased) {
  uint64_t damaged = 0;
  while (!source.scan().caught_up) {
    if (service.runtime.stopping) co_return ShuttingDown();
    storage::Scan rest;
    uint64_t removed = 0;
    uint64_t removed_damaged = 0;
    const auto step = [&](storage::Writer& writer) -> Status {
      rest = source.scan();
      removed_damaged = 0;
      // A damaged record is erased too: it might have matched, and nobody can read it anyway.
      ASSIGN_OR_RETURN(removed, writer.Erase(rest, [&](const storage::Record& record) {
        removed_damaged += record.damaged ? 1 : 0;
        return record.damaged || source.Matches(record);
      }));
      return OkStatus();
    };
    CO_RETURN_IF_ERROR(co_await service.runtime.writer.Remove(step, call.lane()));
    source.scan() = std::move(rest);
    erased += removed;
    damaged += removed_damaged;
    source.Report(call);
  }
  if (damaged != 0)
    call.SendNotices({Plural(damaged, "damaged record") + " could not be read, and went too"});
  co_return OkStatus();
}

// Finds the records that the request's tokens name, and which are still there.
Task FindListed(Call& call, storage::Scan& scan, std::vector<uint64_t>& positions) {
  constexpr size_t kTokensAtOnce = 1024;
  const wire::Erase& request = call.request().erase();
  const std::vector<std::string_view> tokens(request.tokens().begin(), request.tokens().end());
  for (std::span<const std::string_view> rest = tokens; !rest.empty();) {
    const auto some = rest.first(std::min(rest.size(), kTokensAtOnce));
    CO_RETURN_IF_ERROR(co_await call.Read([&](storage::Reader& reader) -> Status {
      ASSIGN_OR_RETURN(const std::vector<uint64_t> found, reader.FindRecords(scan, some));
      positions.insert(positions.end(), found.begin(), found.end());
      return OkStatus();
    }));
    rest = rest.subspan(some.size());
  }
  std::ranges::sort(positions);
  positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
  co_return OkStatus();
}

// Erases the records at these positions. Like EraseMatches, it continues if the client disconnects.
Task EraseListed(Service& service, Call& call, const storage::Scan& scan,
                 std::span<const uint64_t> positions, uint64_t& erased) {
  while (!positions.empty()) {
    if (service.runtime.stopping) co_return ShuttingDown();
    std::span<const uint64_t> rest;
    uint64_t removed = 0;
    const auto step = [&](storage::Writer& writer) -> Status {
      ASSIGN_OR_RETURN(removed, writer.EraseListed(scan, rest = positions));
      return OkStatus();
    };
    CO_RETURN_IF_ERROR(co_await service.runtime.writer.Remove(step, call.lane()));
    positions = rest;
    erased += removed;
  }
  co_return OkStatus();
}

// Completes an erase or delete request: notifies reads, logs the removal and purges the store.
Task Finish(Service& service, Call& call, const std::string& collection, std::string_view act,
            uint64_t records) {
  call.ReleaseChangeGate();
  for (const auto& [name, worker] : service.config.workers) {
    if (!worker.replace || worker.key.collection != collection) continue;
    call.SendNotices(
        {fmt::format("worker {} replaces this collection's records, and will store again whatever "
                     "its application still has",
                     Quote(name))});
  }
  Log(Severity::kInfo, "uid {} {} collection {}: {}", call.peer().uid, act, Quote(collection),
      Plural(records, "record"));
  call.reply().mutable_deleted()->set_records(records);
  co_return co_await FinishErasure(service, call, collection);
}

}  // namespace

Task FinishErasure(Service& service, Call& call, const std::string& collection) {
  service.changes.Announce(collection, ChangeFeed::Kind::kErasure);
  const ipc::Callback report = [&call] { call.SendProgress(0, 0); };
  const storage::PurgePass pass{.only = collection};
  const Status purged = co_await PurgeRemoved(service.runtime, PurgeMode::kErasure, pass, report);
  service.upkeep.CompactNow();
  co_return Annotate(
      purged, "the records are removed, but some of their bytes may still be in the store's files");
}

Task HandleErase(Service& service, Call& call) {
  wire::Erase& request = *call.request().mutable_erase();
  CO_RETURN_IF_ERROR(CheckSelection(request));
  // The erasure is planned on a read thread, which must see the appends that this connection sent
  // before it.
  CO_RETURN_IF_ERROR(co_await service.runtime.writer.Barrier(call.lane()));
  uint64_t records = 0;
  if (request.dry_run() && request.tokens().empty()) {
    int64_t count = 0;
    CO_RETURN_IF_ERROR(co_await CountRecords(call, request.collection(),
                                             *request.mutable_selection(), Effort::kScan, count));
    call.reply().mutable_deleted()->set_records(count);
    co_return OkStatus();
  }
  Status status;
  if (request.all()) {
    CO_RETURN_IF_ERROR(co_await call.Remove([&](storage::Writer& writer) -> Status {
      ASSIGN_OR_RETURN(records, writer.EraseAll(request.collection()));
      return OkStatus();
    }));
  } else {
    FilteredScan source;
    CO_RETURN_IF_ERROR(
        co_await source.Plan(call, request.collection(), *request.mutable_selection()));
    std::vector<uint64_t> listed;
    CO_RETURN_IF_ERROR(co_await FindListed(call, source.scan(), listed));
    call.reply().mutable_deleted()->set_records(listed.size());
    if (request.dry_run()) co_return OkStatus();
    (co_await UpdateIndexesForErasure(call, request.collection())).IgnoreError();
    if (request.tokens().empty()) status = co_await EraseMatches(service, call, source, records);
    if (!listed.empty())
      status = co_await EraseListed(service, call, source.scan(), listed, records);
    status = Annotate(status, "the erasure stopped after " + Plural(records, "record"));
  }
  status.Update(co_await Finish(service, call, request.collection(), "erased from", records));
  co_return status;
}

Task HandleDelete(Service& service, Call& call) {
  const std::string& collection = call.request().delete_().collection();
  uint64_t records = 0;
  CO_RETURN_IF_ERROR(co_await call.Remove([&](storage::Writer& writer) -> Status {
    ASSIGN_OR_RETURN(records, writer.DeleteCollection(collection));
    return OkStatus();
  }));
  co_return co_await Finish(service, call, collection, "deleted", records);
}

}  // namespace exampled::daemon
