#include "daemon/retention.h"

#include <algorithm>

#include "daemon/service.h"
#include "proto/text.h"

namespace exampled::daemon {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

// Each pass costs a sync, so records are left to gather: for a second past max_bytes, and for a
// hundredth of max_age.
constexpr milliseconds kSizeSlack = 1s;
milliseconds AgeSlack(int64_t max_age_ms) {
  return std::min<milliseconds>(milliseconds(max_age_ms / 100), 1h);
}

constexpr milliseconds kRetryAfterError = 5min;

}  // namespace

StatusOr<std::unique_ptr<Retention>> Retention::Start(Service& service) {
  std::unique_ptr<Retention> retention(new Retention(service));
  ASSIGN_OR_RETURN(retention->alarm_,
                   ipc::Alarm::Make(service.loop, [self = retention.get()] { self->OnAlarm(); }));
  retention->NoteReload();
  return retention;
}

void Retention::NoteAppend(const std::string& collection) {
  const auto found = service_.config.collections.find(collection);
  if (found == service_.config.collections.end()) return;
  const storage::Retention& limits = found->second.retention;
  if (limits.max_bytes) alarm_->RingWithin(kSizeSlack);
  if (limits.max_age_ms)
    alarm_->RingWithin(milliseconds(*limits.max_age_ms) + AgeSlack(*limits.max_age_ms));
}

void Retention::NoteReload() { alarm_->RingWithin(0ms); }

void Retention::OnAlarm() {
  if (service_.stopping) return;
  if (running_) return alarm_->RingWithin(kSizeSlack);
  service_.Spawn(Run());
}

Task Retention::Run() {
  running_ = true;
  // By name, since a reload may replace the configuration meanwhile.
  std::vector<std::string> names;
  for (const auto& [name, collection] : service_.config.collections) names.push_back(name);
  Status status;
  uint64_t removed = 0;
  for (const std::string& name : names) {
    const Status expired = co_await Expire(name, removed);
    status.Update(Annotate(expired, "cannot expire records of collection " + Quote(name)));
  }
  if (removed != 0) status.Update(co_await Sweep(service_, Thoroughness::kRoutine));
  if (!status.ok()) alarm_->RingWithin(kRetryAfterError);
  running_ = false;
  co_return status;
}

Task Retention::Expire(const std::string& collection, uint64_t& removed) {
  for (storage::Expiry expiry{.more = true}; expiry.more && !service_.stopping;) {
    const auto found = service_.config.collections.find(collection);
    if (found == service_.config.collections.end()) break;
    const storage::Retention limits = found->second.retention;
    if (!limits.max_age_ms && !limits.max_bytes) break;
    CO_RETURN_IF_ERROR(
        co_await service_.writer.Write(kRemovalStepBytes, [&](storage::Writer& writer) -> Status {
          ASSIGN_OR_RETURN(expiry, writer.Expire(collection, limits));
          return OkStatus();
        }));
    removed += expiry.removed;
    if (!expiry.more && expiry.next_in_ms)
      alarm_->RingWithin(milliseconds(*expiry.next_in_ms) + AgeSlack(*limits.max_age_ms));
  }
  co_return OkStatus();
}

}  // namespace exampled::daemon
