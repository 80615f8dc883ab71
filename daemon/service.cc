#include "daemon/service.h"

namespace exampled::daemon {

using namespace std::chrono_literals;

Task Sleep(ipc::Loop& loop, std::chrono::milliseconds delay) {
  ipc::Timer timer(loop);
  co_await Suspend([&](std::coroutine_handle<> waiter) { timer.Start(delay, waiter); });
  co_return OkStatus();
}

Task Sweep(Service& service) {
  for (bool more = true; more;) {
    if (service.stopping) co_return ShuttingDown();
    CO_RETURN_IF_ERROR(co_await service.writer.Maintain([&](storage::Store& store) -> Status {
      ASSIGN_OR_RETURN(more, store.Tidy());
      return OkStatus();
    }));
  }
  constexpr int kAttempts = 30;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    bool scrubbed = false;
    CO_RETURN_IF_ERROR(co_await service.writer.Maintain([&](storage::Store& store) -> Status {
      ASSIGN_OR_RETURN(scrubbed, store.Scrub());
      return OkStatus();
    }));
    if (scrubbed) co_return OkStatus();
    if (service.stopping) co_return ShuttingDown();
    CO_RETURN_IF_ERROR(co_await Sleep(service.loop, 500ms));
  }
  co_return DeadlineExceeded("another program is reading the store's files and holds its log open");
}

Status ShuttingDown() { return Unavailable("the daemon is shutting down"); }

}  // namespace exampled::daemon
