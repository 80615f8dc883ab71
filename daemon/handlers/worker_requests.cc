#include "base/text.h"
#include "daemon/config/access.h"
#include "daemon/handlers/requests.h"
#include "daemon/session/call.h"
#include "daemon/workers/sandbox/mechanisms.h"
#include "daemon/workers/workers.h"

namespace exampled::daemon {
namespace {

Status CheckConfigured(const Service& service, const std::string& name) {
  if (service.config.workers.contains(name)) return OkStatus();
  return NotFound("there is no worker {} in the daemon's configuration", Quote(name));
}

// Requests a run of the worker and waits for it. A run that has started continues if the client
// disconnects.
Task RunWorker(Service& service, Call& call, const std::string& name, wire::AppendCounts& counts) {
  CO_RETURN_IF_ERROR(CheckConfigured(service, name));
  const bool may_see = May(service.config, call.peer(), Right::kManage,
                           service.config.workers.at(name).key.collection);
  const auto run = service.workers.Request(name, [&call] { call.Wake(); });
  const Status waited = co_await call.Until([&] { return run->done; });
  run->wake = nullptr;
  CO_RETURN_IF_ERROR(waited);
  counts = run->counts;
  if (run->status.ok()) co_return OkStatus();
  std::string message(Message(run->status));
  if (counts.stored() != 0)
    message += fmt::format("\nBefore that it stored {}.", Plural(counts.stored(), "record"));
  if (may_see && !run->stderr_tail.empty())
    message += "\nThe end of its standard error:\n" + run->stderr_tail;
  // Only these two codes are used, because some others would make the daemon log this private
  // message, or make the client retry.
  co_return ErrorKind{absl::IsDeadlineExceeded(run->status)
                          ? StatusCode::kDeadlineExceeded
                          : StatusCode::kFailedPrecondition}("{}", message);
}

}  // namespace

Task HandleListWorkers(Service& service, Call& call) {
  // This waits until the workers' last runs have been loaded from the store.
  CO_RETURN_IF_ERROR(co_await service.runtime.writer.Barrier());
  wire::WorkerList& list = *call.reply().mutable_workers();
  for (const auto& [name, worker] : service.config.workers) {
    if (!May(service.config, call.peer(), Right::kAny, worker.key.collection)) continue;
    wire::WorkerInfo& info = *list.add_workers() = service.workers.Describe(name);
    const StatusOr<Mechanisms> sandbox = ChooseMechanisms(worker.command);
    if (!sandbox.ok()) {
      call.SendNotices({fmt::format("worker {}: {}", Quote(name), Message(sandbox.status()))});
      continue;
    }
    for (const Protection& protection : ProtectionsOf(*sandbox))
      *(protection.enforced ? info.add_enforced() : info.add_not_enforced()) = protection.name;
  }
  co_return OkStatus();
}

Task HandleRunWorker(Service& service, Call& call) {
  CO_RETURN_IF_ERROR(co_await service.runtime.writer.Barrier(call.lane()));
  wire::AppendCounts counts;
  CO_RETURN_IF_ERROR(co_await RunWorker(service, call, call.request().run_worker().name(), counts));
  *call.reply().mutable_appended()->mutable_counts() = counts;
  co_return OkStatus();
}

Task HandleResetWorker(Service& service, Call& call) {
  const std::string& name = call.request().reset_worker().name();
  CO_RETURN_IF_ERROR(CheckConfigured(service, name));
  if (service.workers.Running(name)) {
    co_return FailedPrecondition("worker {} is running; try again when it has finished",
                                 Quote(name));
  }
  call.reply().mutable_done();
  co_return co_await call.Write(
      [&](storage::Writer& writer) { return writer.workers().Reset(name); });
}

Task Refresh(Service& service, Call& call, const std::string& collection) {
  std::vector<std::string> names;
  for (const auto& [name, worker] : service.config.workers) {
    if (worker.key.collection == collection) names.push_back(name);
  }
  if (names.empty())
    call.SendNotices({fmt::format("collection {} has no workers to run", Quote(collection))});
  wire::AppendCounts counts;
  for (const std::string& name : names)
    CO_RETURN_IF_ERROR(co_await RunWorker(service, call, name, counts));
  co_return OkStatus();
}

}  // namespace exampled::daemon
