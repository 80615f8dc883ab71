#include "daemon/append/retention.h"

#include <algorithm>

#include "base/text.h"
#include "daemon/runtime/log.h"
#include "storage/sqlite/format.h"

namespace exampled::daemon {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

// Each round of expiry costs an fsync, so it is delayed to let records accumulate: by a second for
// a quota, and by a hundredth of max_age (an hour at most) for max_age.
constexpr milliseconds kSizeSlack = 1s;
milliseconds AgeSlack(int64_t max_age_ms) {
  return std::min<milliseconds>(milliseconds(max_age_ms / 100), 1h);
}

constexpr milliseconds kRetryAfterError = 5min;
// Once this much has expired, its space is worth giving back at once.
constexpr uint64_t kPurgeAtBytes = 4 << 20;

}  // namespace

StatusOr<std::unique_ptr<Retention>> Retention::Start(const Config& config, Runtime& runtime,
                                                      Upkeep& upkeep) {
  std::unique_ptr<Retention> retention(new Retention(config, runtime, upkeep));
  ASSIGN_OR_RETURN(retention->alarm_,
                   ipc::Alarm::Make(runtime.loop, [self = retention.get()] { self->OnAlarm(); }));
  retention->NoteReload();
  return retention;
}

void Retention::NoteAppend(const std::string& collection) {
  const storage::CollectionLimits limits = config_.LimitsOf(collection);
  if (limits.has_quota()) ExpireWithin(collection, kSizeSlack);
  if (limits.max_age_ms)
    ExpireWithin(collection, milliseconds(*limits.max_age_ms) + AgeSlack(*limits.max_age_ms));
}

void Retention::NoteReload() {
  for (const auto& [name, collection] : config_.collections) {
    if (collection.limits.expires()) ExpireWithin(name, 0ms);
  }
}

void Retention::ExpireWithin(const std::string& collection, milliseconds delay) {
  const milliseconds due = Uptime() + delay;
  const auto [entry, is_new] = due_at_.try_emplace(collection, due);
  if (!is_new && entry->second <= due) return;
  schedule_.erase({std::exchange(entry->second, due), collection});
  schedule_.emplace(due, collection);
  alarm_->FireWithin(delay);
}

void Retention::OnAlarm() {
  if (runtime_.stopping) return;
  while (!schedule_.empty() && schedule_.begin()->first <= Uptime()) {
    const std::string name = std::move(schedule_.extract(schedule_.begin()).value().second);
    due_at_.erase(name);
    running_.insert(name).second ? runtime_.Spawn(Run(name)) : ExpireWithin(name, kSizeSlack);
  }
  if (!schedule_.empty()) alarm_->FireWithin(schedule_.begin()->first - Uptime());
}

Task Retention::Run(std::string collection) {
  bool needs_purge = false;
  const Status status = co_await Expire(collection, needs_purge);
  // Appends that outrun retention remove records and tokens themselves, which only this shows.
  bool much_is_free = false;
  const auto look = [&](storage::Store& store) {
    const uint64_t free_bytes = store.FreePages().value_or(0) * storage::kPageBytes;
    // A purge leaves up to an eighth of the file free.
    much_is_free = free_bytes >= std::max(kPurgeAtBytes, runtime_.monitor.Usage().store_bytes / 6);
    return OkStatus();
  };
  (co_await runtime_.writer.Maintain(0, look)).IgnoreError();
  running_.erase(collection);
  if (expired_bytes_ >= kPurgeAtBytes || much_is_free) {
    expired_bytes_ = 0;
    upkeep_.PurgeNow();
  } else if (needs_purge) {
    upkeep_.PurgeInTime();
  }
  if (!status.ok()) ExpireWithin(collection, kRetryAfterError);
  co_return Annotate(status, "cannot expire records of collection " + Quote(collection));
}

Task Retention::Expire(const std::string& collection, bool& needs_purge) {
  bool needs_compaction = false;
  for (storage::Expiry expiry{.more = true}; expiry.more && !runtime_.stopping;) {
    // A reload may have changed the limits since the last step.
    const storage::CollectionLimits limits = config_.LimitsOf(collection);
    if (!limits.expires()) break;
    CO_RETURN_IF_ERROR(co_await runtime_.writer.Remove([&](storage::Writer& writer) -> Status {
      ASSIGN_OR_RETURN(expiry, writer.Expire(collection, limits));
      return OkStatus();
    }));
    needs_purge |= expiry.needs_purge;
    needs_compaction |= expiry.needs_compaction;
    expired_bytes_ += expiry.removed_bytes;
    if (expiry.over_token_quota && warned_.insert(collection).second) {
      Log(Severity::kWarning,
          "records of collection {} are expiring because their tokens take too much room; use "
          "shorter tokens, or raise max_token_bytes",
          Quote(collection));
    }
    if (!expiry.more && expiry.next_in_ms)
      ExpireWithin(collection, milliseconds(*expiry.next_in_ms) + AgeSlack(*limits.max_age_ms));
  }
  if (needs_compaction) upkeep_.CompactNow();
  co_return OkStatus();
}

}  // namespace exampled::daemon
