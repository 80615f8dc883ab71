#include "daemon/service.h"

#include "daemon/events.h"
#include "daemon/log.h"
#include "daemon/retention.h"
#include "exampled/proto/protocol.pb.h"

namespace exampled::daemon {

using namespace std::chrono_literals;

namespace {

Detached RunInBackground(Service& service, Task task) {
  ++service.tasks;
  const Status status = co_await task;
  if (!status.ok() && !service.stopping) LogSparingly(Severity::kError, Message(status));
  --service.tasks;
  service.on_task_end();
}

}  // namespace

void Service::Spawn(Task task) { RunInBackground(*this, std::move(task)); }

void Service::NoteAppend(const std::string& collection, const wire::AppendCounts& counts,
                         uint64_t bytes) {
  // Which records of a batch were left out is not known here, so they count as of average size.
  const uint64_t offered = counts.stored() + counts.duplicates() + counts.skipped();
  events->Note({.appends = 1,
                .records_stored = counts.stored(),
                .bytes_stored = offered == 0 ? 0 : bytes * counts.stored() / offered,
                .refusals = counts.skipped()});
  if (counts.stored() != 0) changes.Announce(collection);
  retention->NoteAppend(collection);
}

Task Sleep(ipc::Loop& loop, std::chrono::milliseconds delay) {
  ipc::Timer timer(loop);
  co_await Suspend([&](std::coroutine_handle<> waiter) { timer.Start(delay, waiter); });
  co_return OkStatus();
}

Task Persist(Service& service, absl::FunctionRef<StatusOr<bool>(storage::Store&)> attempt) {
  constexpr int kAttempts = 100;
  for (int attempts = 0; attempts < kAttempts; ++attempts) {
    bool done = false;
    CO_RETURN_IF_ERROR(co_await service.writer.Maintain(0, [&](storage::Store& store) -> Status {
      ASSIGN_OR_RETURN(done, attempt(store));
      return OkStatus();
    }));
    if (done) co_return OkStatus();
    if (service.stopping) co_return ShuttingDown();
    CO_RETURN_IF_ERROR(co_await Sleep(service.loop, 500ms));
  }
  co_return DeadlineExceeded("another program is reading the store's files and holds its log open");
}

Task Sweep(Service& service, Thoroughness thoroughness) {
  const bool erasure = thoroughness == Thoroughness::kErasure;
  Status status;
  uint64_t pages_to_free = 0;
  for (bool more = true; more && status.ok();) {
    if (service.stopping) co_return ShuttingDown();
    status =
        co_await service.writer.Maintain(kRemovalStepBytes, [&](storage::Store& store) -> Status {
          ASSIGN_OR_RETURN(more, store.Tidy());
          ASSIGN_OR_RETURN(pages_to_free, store.FreePages());
          return OkStatus();
        });
  }
  // It frees no more than was free just now, because retention elsewhere may free pages without
  // end.
  while (pages_to_free != 0 && status.ok()) {
    if (service.stopping) co_return ShuttingDown();
    status =
        co_await service.writer.Maintain(kRemovalStepBytes, [&](storage::Store& store) -> Status {
          ASSIGN_OR_RETURN(const uint64_t freed, store.ShrinkStep(erasure));
          pages_to_free = freed == 0 ? 0 : pages_to_free - std::min(freed, pages_to_free);
          return OkStatus();
        });
  }
  // Whatever went wrong, what was removed must leave the log.
  const Status scrubbed = co_await Persist(service, [&](storage::Store& store) -> StatusOr<bool> {
    ASSIGN_OR_RETURN(const bool emptied, store.Scrub());
    return emptied || !erasure;
  });
  co_return status.ok() ? scrubbed : status;
}

Status ShuttingDown() { return Unavailable("the daemon is shutting down"); }

}  // namespace exampled::daemon
