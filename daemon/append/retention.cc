#include "daemon/append/retention.h"

#include <algorithm>

#include "base/text.h"
#include "daemon/runtime/log.h"
#include "daemon/runtime/purge.h"

namespace exampled::daemon {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

// Each round of expiry costs an fsync, so it is delayed to let records accumulate: by a second for
// max_bytes, and by a hundredth of max_age (an hour at most) for max_age.
constexpr milliseconds kSizeSlack = 1s;
milliseconds AgeSlack(int64_t max_age_ms) {
  return std::min<milliseconds>(milliseconds(max_age_ms / 100), 1h);
}

constexpr milliseconds kRetryAfterError = 5min;

}  // namespace

StatusOr<std::unique_ptr<Retention>> Retention::Start(const Config& config, Runtime& runtime) {
  std::unique_ptr<Retention> retention(new Retention(config, runtime));
  ASSIGN_OR_RETURN(retention->alarm_,
                   ipc::Alarm::Make(runtime.loop, [self = retention.get()] { self->OnAlarm(); }));
  retention->NoteReload();
  return retention;
}

void Retention::NoteAppend(const std::string& collection) {
  const storage::CollectionLimits limits = config_.LimitsOf(collection);
  if (limits.max_bytes || limits.max_token_bytes) alarm_->FireWithin(kSizeSlack);
  if (limits.max_age_ms)
    alarm_->FireWithin(milliseconds(*limits.max_age_ms) + AgeSlack(*limits.max_age_ms));
}

void Retention::NoteReload() { alarm_->FireWithin(0ms); }

void Retention::OnAlarm() {
  if (runtime_.stopping) return;
  for (const auto& [name, collection] : config_.collections) {
    if (!collection.limits.expires()) continue;
    running_.insert(name).second ? runtime_.Spawn(Run(name)) : alarm_->FireWithin(kSizeSlack);
  }
}

Task Retention::Run(std::string collection) {
  Status status = co_await Expire(collection);
  status = Annotate(status, "cannot expire records of collection " + Quote(collection));
  running_.erase(collection);
  if (!std::exchange(purging_, true)) {
    while (std::exchange(purge_is_due_, false))
      status.Update(co_await PurgeRemoved(runtime_, PurgeMode::kRoutine));
    purging_ = false;
  }
  if (!status.ok()) alarm_->FireWithin(kRetryAfterError);
  co_return status;
}

Task Retention::Expire(const std::string& collection) {
  for (storage::Expiry expiry{.more = true}; expiry.more && !runtime_.stopping;) {
    // A reload may have changed the limits since the last step.
    const storage::CollectionLimits limits = config_.LimitsOf(collection);
    if (!limits.expires()) break;
    CO_RETURN_IF_ERROR(co_await runtime_.writer.Remove([&](storage::Writer& writer) -> Status {
      ASSIGN_OR_RETURN(expiry, writer.Expire(collection, limits));
      return OkStatus();
    }));
    purge_is_due_ |= expiry.progressed;
    if (expiry.over_token_quota && warned_.insert(collection).second) {
      Log(Severity::kWarning,
          "records of collection {} are expiring because their tokens take too much room; use "
          "shorter tokens, or raise max_token_bytes",
          Quote(collection));
    }
    if (!expiry.more && expiry.next_in_ms)
      alarm_->FireWithin(milliseconds(*expiry.next_in_ms) + AgeSlack(*limits.max_age_ms));
  }
  co_return OkStatus();
}

}  // namespace exampled::daemon
