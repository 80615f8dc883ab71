#include "daemon/runtime/upkeep.h"

#include "daemon/runtime/purge.h"

namespace exampled::daemon {
namespace {

constexpr std::chrono::minutes kBetweenPurges{10};

}  // namespace

StatusOr<std::unique_ptr<Upkeep>> Upkeep::Make(Runtime& runtime) {
  std::unique_ptr<Upkeep> upkeep(new Upkeep(runtime));
  ASSIGN_OR_RETURN(upkeep->alarm_,
                   ipc::Alarm::Make(runtime.loop, [self = upkeep.get()] { self->PurgeNow(); }));
  return upkeep;
}

void Upkeep::CompactNow() {
  compaction_is_due_ = true;
  Start();
}

void Upkeep::PurgeNow() {
  purge_is_due_ = true;
  purged_at_ = Uptime();
  Start();
}

void Upkeep::PurgeInTime() {
  if (!purged_at_ || runtime_.monitor.IsShortOfRoom()) return PurgeNow();
  alarm_->FireWithin(*purged_at_ + kBetweenPurges - Uptime());
}

void Upkeep::Start() {
  if (!runtime_.stopping && !std::exchange(running_, true)) runtime_.Spawn(Run());
}

Task Upkeep::Run() {
  Status status;
  while ((purge_is_due_ || compaction_is_due_) && !runtime_.stopping)
    status.Update(co_await Step());
  running_ = false;
  co_return status;
}

Task Upkeep::Step() {
  if (std::exchange(purge_is_due_, false))
    co_return co_await PurgeRemoved(runtime_, PurgeMode::kRoutine);
  compaction_is_due_ = false;
  bool more = false;
  const Status status =
      co_await runtime_.writer.Maintain(kRemovalStepBytes, [&](storage::Store& store) -> Status {
        ASSIGN_OR_RETURN(more, store.CompactStep());
        return OkStatus();
      });
  compaction_is_due_ |= more;
  // The pages that compaction has freed go back at its end.
  purge_is_due_ |= std::exchange(has_compacted_, more) && !more;
  co_return Annotate(status, "cannot compact the store");
}

}  // namespace exampled::daemon
