// The client's calls about workers, erasure and the store as a whole.
#include <exampled/client.h>

#include "client/cpp/client_state.h"
#include "ipc/frames.h"

namespace exampled {

StatusOr<std::vector<WorkerInfo>> Client::ListWorkers() {
  wire::Request request;
  request.mutable_list_workers();
  ASSIGN_OR_RETURN(const Received received, state_->channel.Call(request));
  std::vector<WorkerInfo> workers;
  for (const wire::WorkerInfo& info : received.reply.workers().workers()) {
    workers.push_back({.name = info.name(),
                       .collection = info.collection(),
                       .running = info.running(),
                       .finished = TimeFromWire(info.finished_unix_ms()),
                       .counts = FromWire(info.counts()),
                       .error = info.error(),
                       .next = TimeFromWire(info.next_unix_ms()),
                       .waiting_for = info.waiting_for()});
  }
  return workers;
}

StatusOr<AppendCounts> Client::RunWorker(std::string_view name) {
  RETURN_IF_ERROR(CheckName("worker", name));
  wire::Request request;
  request.mutable_run_worker()->set_name(std::string(name));
  ASSIGN_OR_RETURN(const Received received, state_->channel.Call(request));
  const wire::AppendCounts& counts = received.reply.appended().counts();
  if (counts.removed() != 0) state_->channel.Notify(RemovedTokensNotice(counts.removed()));
  return FromWire(counts);
}

Status Client::ResetWorker(std::string_view name) {
  RETURN_IF_ERROR(CheckName("worker", name));
  wire::Request request;
  request.mutable_reset_worker()->set_name(std::string(name));
  return state_->channel.Call(request, Channel::Retry::kIfNotSent).status();
}

StatusOr<uint64_t> Client::Erase(std::string_view collection, const Erasure& erasure) {
  wire::Request request;
  RETURN_IF_ERROR(SetTarget(
      collection, {.since = erasure.since, .until = erasure.until, .where = erasure.where},
      *request.mutable_erase()));
  request.mutable_erase()->set_all(erasure.all);
  request.mutable_erase()->set_dry_run(erasure.dry_run);
  ASSIGN_OR_RETURN(const Received received,
                   state_->channel.Call(request, Channel::Retry::kIfNotSent));
  return received.reply.deleted().records();
}

StatusOr<uint64_t> Client::EraseRecords(std::string_view collection,
                                        std::span<const std::string> tokens, bool dry_run) {
  if (tokens.empty()) return 0;
  RETURN_IF_ERROR(state_->channel.RequireOrderings());
  wire::Request request;
  RETURN_IF_ERROR(SetTarget(collection, *request.mutable_erase()));
  for (const std::string& token : tokens) request.mutable_erase()->add_tokens(token);
  request.mutable_erase()->set_dry_run(dry_run);
  ASSIGN_OR_RETURN(const Received received, state_->channel.Call(request));
  return received.reply.deleted().records();
}

StatusOr<CheckReport> Client::Check() {
  wire::Request request;
  request.mutable_check();
  ASSIGN_OR_RETURN(const Received received, state_->channel.Call(request));
  const wire::Checked& checked = received.reply.checked();
  return CheckReport{checked.collections(),
                     checked.records(),
                     {checked.problems().begin(), checked.problems().end()}};
}

void Client::OnProgress(std::function<void(uint64_t, uint64_t)> report) {
  state_->channel.set_on_progress(std::move(report));
}

Status Client::Backup(const std::function<Status(std::string_view, uint64_t)>& write) {
  // The backup uses its own connection, so that closing it is enough to abandon the backup.
  Channel channel(state_->channel.options());
  wire::Request request;
  request.mutable_backup();
  ASSIGN_OR_RETURN(Received received, channel.Call(request));
  bool damaged = false;
  while (!received.reply.has_done()) {
    if (received.reply.has_error()) return FromWire(received.reply.error());
    const wire::BackupPart& part = received.reply.backup_part();
    if (received.reply.has_backup_part()) RETURN_IF_ERROR(write(part.data(), part.total_bytes()));
    damaged |= part.damaged();
    RETURN_IF_ERROR(channel.ReceiveWhileAlive(received).status());
  }
  if (!damaged) return OkStatus();
  return DataLoss(
      "the backup is complete, but it is a copy of a damaged store. Keep the older backups, and "
      "use examplectl check and exampled --repair");
}

}  // namespace exampled
