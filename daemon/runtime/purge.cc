#include "daemon/runtime/purge.h"

namespace exampled::daemon {

Task RetryWhileBusy(Runtime& runtime, absl::FunctionRef<StatusOr<bool>(storage::Store&)> attempt) {
  constexpr int kAttempts = 100;
  for (int attempts = 0; attempts < kAttempts; ++attempts) {
    bool done = false;
    CO_RETURN_IF_ERROR(co_await runtime.writer.Maintain(0, [&](storage::Store& store) -> Status {
      ASSIGN_OR_RETURN(done, attempt(store));
      return OkStatus();
    }));
    if (done) co_return OkStatus();
    if (runtime.stopping) co_return ShuttingDown();
    CO_RETURN_IF_ERROR(co_await runtime.Sleep(std::chrono::milliseconds(500)));
  }
  co_return DeadlineExceeded("another program is reading the store's files and holds its log open");
}

Task PurgeRemoved(Runtime& runtime, PurgeMode mode, storage::PurgePass pass,
                  ipc::Callback on_step) {
  const bool erasure = mode == PurgeMode::kErasure;
  Status status;
  uint64_t pages_to_free = 0;
  for (bool more = true; more && status.ok();) {
    if (runtime.stopping) co_return ShuttingDown();
    status =
        co_await runtime.writer.Maintain(kRemovalStepBytes, [&](storage::Store& store) -> Status {
          ASSIGN_OR_RETURN(more, store.PurgeStep(pass));
          ASSIGN_OR_RETURN(pages_to_free, store.FreePages());
          return OkStatus();
        });
    if (on_step) on_step();
  }
  // We release no more pages than were free just now, because retention in other collections may
  // keep freeing pages for ever.
  while (pages_to_free != 0 && status.ok()) {
    if (runtime.stopping) co_return ShuttingDown();
    status =
        co_await runtime.writer.Maintain(kRemovalStepBytes, [&](storage::Store& store) -> Status {
          ASSIGN_OR_RETURN(const uint64_t freed, store.ShrinkStep(erasure));
          pages_to_free = freed == 0 ? 0 : pages_to_free - std::min(freed, pages_to_free);
          return OkStatus();
        });
    if (on_step) on_step();
  }
  // Even after an error, the removed data must leave the write-ahead log.
  const Status truncated =
      co_await RetryWhileBusy(runtime, [&](storage::Store& store) -> StatusOr<bool> {
        ASSIGN_OR_RETURN(const bool emptied, store.TruncateWal());
        return emptied || !erasure;
      });
  co_return status.ok() ? truncated : status;
}

}  // namespace exampled::daemon
