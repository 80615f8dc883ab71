#include "daemon/runtime/priority_saver.h"

#include <algorithm>

namespace exampled::daemon {
namespace {

// The rate is 64 KB a second, with a burst of a minute's worth. Any commit writes a few pages.
constexpr uint64_t kSavedBytesPerMs = 64;
constexpr std::chrono::minutes kBurst{1};
constexpr uint64_t kCommitBytes = 32 << 10;
constexpr std::chrono::milliseconds kShortestWait{100};

}  // namespace

StatusOr<std::unique_ptr<PrioritySaver>> PrioritySaver::Make(Runtime& runtime) {
  std::unique_ptr<PrioritySaver> saver(new PrioritySaver(runtime));
  ASSIGN_OR_RETURN(saver->alarm_, ipc::Alarm::Make(runtime.loop, [&runtime, self = saver.get()] {
                     if (!runtime.stopping && self->changed_) runtime.Spawn(self->NoteChange());
                   }));
  return saver;
}

Task PrioritySaver::NoteChange() {
  changed_ = true;
  if (!saving_ && paid_until_ <= Uptime() + kBurst) {
    const Status saved = co_await Save();
    co_return Annotate(saved, "the priorities are set, but cannot be saved for now");
  }
  alarm_->FireWithin(
      std::max<std::chrono::milliseconds>(paid_until_ - kBurst - Uptime(), kShortestWait));
  co_return OkStatus();
}

Task PrioritySaver::Save() {
  if (!std::exchange(changed_, false)) co_return OkStatus();
  const auto charge = [this](uint64_t bytes) {
    paid_until_ =
        std::max(paid_until_, Uptime()) + std::chrono::milliseconds(bytes / kSavedBytesPerMs);
  };
  charge(kCommitBytes);
  saving_ = true;
  Status status;
  for (bool first = true, more = true; status.ok() && more; first = false) {
    uint64_t bytes = 0;
    status =
        co_await runtime_.writer.Maintain(kRemovalStepBytes, [&](storage::Store& store) -> Status {
          ASSIGN_OR_RETURN(bytes, store.SavePriorities(first));
          return OkStatus();
        });
    charge(bytes);
    more = bytes != 0;
  }
  saving_ = false;
  if (status.ok()) co_return status;
  paid_until_ = Uptime() + 2 * kBurst;
  changed_ = true;
  alarm_->FireWithin(kBurst);
  co_return status;
}

}  // namespace exampled::daemon
