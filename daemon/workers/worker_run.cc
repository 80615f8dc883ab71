#include "daemon/workers/worker_run.h"

#include <future>
#include <thread>

#include "base/names.h"
#include "daemon/runtime/purge.h"
#include "ipc/frames.h"

namespace exampled::daemon {
namespace {

// Workers have no sources or cursors to own.
constexpr storage::Owner kNobody = -1;

Detached SetPromise(Task task, std::promise<Status> promise) { promise.set_value(co_await task); }

Status Refused(const Status& status, std::string_view reason) {
  return ErrorKind{status.code()}("gave a record that {}", reason);
}

}  // namespace

Task WorkerRun::Run() {
  const std::string& collection = config_.key.collection;
  request_.set_collection(collection);
  CO_RETURN_IF_ERROR(
      co_await runtime_.writer.Write(0, [&](storage::Writer& writer) { return Prepare(writer); }));
  Status status = co_await Call();
  if (!config_.replace) co_return status;

  wire::AppendCounts counts;
  if (status.ok()) {
    limits_ = daemon_config_.LimitsOf(collection);
    status = co_await runtime_.writer.Write(
        staged_bytes_, [&](storage::Writer& writer) { return Replace(writer, counts); });
  }
  if (status.ok()) {
    Count(counts, staged_bytes_);
  } else {
    status.Update(co_await runtime_.writer.Remove(
        [&](storage::Writer& writer) { return writer.workers().DropStaged(collection).status(); }));
  }
  runtime_.Spawn(PurgeRemoved(runtime_, PurgeMode::kRoutine));
  co_return status;
}

Status WorkerRun::Prepare(storage::Writer& writer) {
  const storage::WorkerKey& key = config_.key;
  input_ = {
      .population_name = key.population, .task_name = key.task, .collection_name = key.collection};
  RETURN_IF_ERROR(writer.Create(key.collection));
  ASSIGN_OR_RETURN(input_.erased_unix_ms, writer.workers().ErasedAt(key.collection));
  ASSIGN_OR_RETURN(schema_id_, writer.SchemaId(key.collection));
  if (config_.replace) return writer.workers().DropStaged(key.collection).status();
  ASSIGN_OR_RETURN(input_.resumption_token, writer.workers().LastToken(key));
  return OkStatus();
}

Task WorkerRun::Call() {
  const auto commit = [this](std::span<const RecordView> records) {
    std::promise<Status> promise;
    std::future<Status> committed = promise.get_future();
    runtime_.loop.Post([&] { SetPromise(Commit(records), std::move(promise)); });
    return committed.get();
  };
  WorkerCommand command = config_.command;
  command.max_batch_bytes = runtime_.limits.worker_batch_bytes;
  WorkerResult result;
  std::thread thread;
  co_await Suspend([&](std::coroutine_handle<> waiter) {
    thread = std::thread([&, waiter] {
      result = CallWorker(command, input_, config_.replace, cancel_, commit);
      runtime_.loop.Post(waiter);
    });
  });
  thread.join();
  stderr_tail_ = std::move(result.stderr_tail);
  co_return result.status;
}

Task WorkerRun::Commit(std::span<const RecordView> records) {
  const uint64_t bytes = ExampleBytes(records);
  wire::AppendCounts counts;
  Status append_status;
  limits_ = daemon_config_.LimitsOf(config_.key.collection);
  CO_RETURN_IF_ERROR(co_await runtime_.writer.Write(bytes, [&](storage::Writer& writer) {
    RETURN_IF_ERROR(CheckNotErased(writer));
    counts.Clear();
    append_status = config_.replace ? Stage(writer, records) : Append(writer, records, counts);
    return OkStatus();
  }));
  if (config_.replace) {
    ++staged_parts_;
    staged_bytes_ += bytes;
  } else {
    Count(counts, append_status.ok() ? bytes : 0);
  }
  co_return append_status;
}

Status WorkerRun::CheckNotErased(storage::Writer& writer) const {
  ASSIGN_OR_RETURN(const std::optional<int64_t> erased,
                   writer.workers().ErasedAt(config_.key.collection));
  // The worker may be holding the very records that the user has just asked to erase.
  return erased == input_.erased_unix_ms
             ? OkStatus()
             : Aborted("was stopped because its collection was erased or deleted");
}

Status WorkerRun::Append(storage::Writer& writer, std::span<const RecordView> records,
                         wire::AppendCounts& counts) {
  if (records.empty()) return OkStatus();
  ASSIGN_OR_RETURN(const auto check, appends_.validator.For(writer, config_.key.collection));
  wire::Appended result;
  Status status = writer.Append(request_, records, kNobody, check, result, limits_);
  if (status.ok()) {
    counts = result.counts();
    return writer.workers().SetLastToken(config_.key, records.back().token);
  }
  if (result.refusals().empty()) return status;
  // The records before the refused one are kept, up to the last that has a token.
  records = records.first(result.refusals(0).index());
  while (!records.empty() && !HasOwnToken(records.back()))
    records = records.first(records.size() - 1);
  RETURN_IF_ERROR(Append(writer, records, counts));
  return Refused(status, result.refusals(0).reason());
}

Status WorkerRun::Stage(storage::Writer& writer, std::span<const RecordView> records) {
  ASSIGN_OR_RETURN(const auto check, appends_.validator.For(writer, config_.key.collection));
  std::string part;
  for (const RecordView& record : records) {
    if (const Status fit = check(*record.example); !fit.ok()) return Refused(fit, Message(fit));
    EncodeRecord(record, part);
  }
  return writer.workers().Stage(config_.key.collection, staged_parts_, part);
}

Status WorkerRun::Replace(storage::Writer& writer, wire::AppendCounts& counts) {
  RETURN_IF_ERROR(CheckNotErased(writer));
  ASSIGN_OR_RETURN(const uint64_t schema, writer.SchemaId(config_.key.collection));
  if (schema != schema_id_) return Aborted("was stopped because its collection's schema changed");
  ASSIGN_OR_RETURN(const auto check, appends_.validator.For(writer, config_.key.collection));
  counts.Clear();
  return writer.workers().Replace(
      config_.key.collection, staged_parts_, [&](std::string_view part) {
        std::vector<RecordView> records;
        RETURN_IF_ERROR(ParseRecords(part, records));
        wire::Appended result;
        RETURN_IF_ERROR(writer.Append(request_, records, kNobody, check, result, limits_));
        counts.set_stored(counts.stored() + result.counts().stored());
        return OkStatus();
      });
}

void WorkerRun::Count(const wire::AppendCounts& counts, uint64_t bytes) {
  counts_.set_stored(counts_.stored() + counts.stored());
  counts_.set_duplicates(counts_.duplicates() + counts.duplicates());
  counts_.set_removed(counts_.removed() + counts.removed());
  appends_.NoteAppend(config_.key.collection, counts, bytes);
}

}  // namespace exampled::daemon
