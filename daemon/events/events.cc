#include "daemon/events/events.h"

#include <unistd.h>

#include <chrono>

#include "daemon/runtime/log.h"
#include "exampled/proto/protocol.pb.h"
#include "formats/events/event.h"

namespace exampled::daemon {
namespace {

// This matches how often TensorBoard polls for new events.
constexpr std::chrono::seconds kReportDelay{5};

// This bounds a report's size, and still allows more curves than anyone looks at.
constexpr int kMaxReportValues = 1000;

void AddCounts(const Activity& activity, tf::Event& event) {
  const auto add = [&event](std::string_view tag, uint64_t count) {
    AddScalar(tag, static_cast<double>(count), event);
  };
  add("activity/appends", activity.appends);
  add("activity/records_stored", activity.records_stored);
  add("activity/bytes_stored", activity.bytes_stored);
  add("activity/refusals", activity.refusals);
  add("activity/records_streamed", activity.records_streamed);
}

Status AddLags(storage::Reader& reader, const std::string& collection, tf::Event& event) {
  wire::CursorList list;
  const Status listed = reader.ListCursors(collection, std::nullopt, list);
  if (!listed.ok()) return absl::IsNotFound(listed) ? OkStatus() : listed;
  for (const wire::CursorInfo& cursor : list.cursors()) {
    if (cursor.behind() < 0 || event.summary().value_size() >= kMaxReportValues) continue;
    std::string tag = fmt::format("lag/{}/{}", collection, cursor.name());
    // Different users can have cursors with the same name.
    if (cursor.owner_uid() != ::geteuid()) tag += fmt::format("@{}", cursor.owner_uid());
    AddScalar(tag, static_cast<double>(cursor.behind()), event);
  }
  return OkStatus();
}

Task AddAllLags(ReadPool& readers, tf::Event& event) {
  std::vector<std::string> names;
  CO_RETURN_IF_ERROR(co_await readers.Read(
      [&](storage::Reader& reader) { return reader.ListCollectionsWithCursors(names); }));
  for (const std::string& name : names) {
    CO_RETURN_IF_ERROR(co_await readers.Read(
        [&](storage::Reader& reader) { return AddLags(reader, name, event); }));
  }
  co_return OkStatus();
}

void WarnIfFailed(const Status& status) {
  if (status.ok()) return;
  LogSparingly(Severity::kWarning, Message(Annotate(status, "recording the daemon's activity")));
}

}  // namespace

// One queued write. It lives in the frame of the coroutine that awaits it.
struct Events::Job {
  Work work;
  EventSettings settings;
  Status result;
  std::coroutine_handle<> waiter;
};

Events::Events(const Config& config, Runtime& runtime)
    : config_(config), runtime_(runtime), timer_(runtime.loop), thread_([this] { Run(); }) {}

Events::~Events() {
  queue_.Close();
  thread_.join();
}

Task Events::Log(const wire::LogEvents& request) {
  co_return co_await OffLoop(
      [&](const EventSettings& settings) { return store_.Log(settings, request); });
}

void Events::Note(const Activity& activity) {
  if (!pending_) {
    pending_.emplace();
    Schedule();
  }
  runtime_.counters.records_stored += activity.records_stored;
  runtime_.counters.records_skipped += activity.records_skipped;
  runtime_.counters.records_streamed += activity.records_streamed;
  pending_->appends += activity.appends;
  pending_->records_stored += activity.records_stored;
  pending_->bytes_stored += activity.bytes_stored;
  pending_->refusals += activity.refusals + activity.records_skipped;
  pending_->records_streamed += activity.records_streamed;
}

Task Events::Stop() {
  stopped_ = true;
  timer_.Stop();
  if (reporting_) co_await Suspend([this](std::coroutine_handle<> waiter) { stopper_ = waiter; });
  co_return co_await Report();
}

Task Events::OffLoop(Work work) {
  Job job{work, {config_.events_dir, config_.events_max_bytes}};
  co_await Suspend([&](std::coroutine_handle<> waiter) {
    job.waiter = waiter;
    queue_.Push(&job);
  });
  co_return job.result;
}

void Events::Run() {
  while (Job* const job = queue_.Pop()) {
    job->result = job->work(job->settings);
    runtime_.loop.Post([job] { job->waiter.resume(); });
  }
}

void Events::Schedule() {
  if (pending_ && !reporting_ && !stopped_)
    timer_.Start(kReportDelay, [this] { ReportInBackground(); });
}

Detached Events::ReportInBackground() {
  reporting_ = true;
  WarnIfFailed(co_await Report());
  reporting_ = false;
  Schedule();
  if (stopper_) runtime_.loop.Soon(std::exchange(stopper_, nullptr));
}

Task Events::Report() {
  if (!pending_) co_return OkStatus();
  tf::Event event = NewEvent(0);
  AddCounts(*pending_, event);
  pending_.reset();
  // The counts are worth writing even if the lags cannot be read.
  WarnIfFailed(co_await AddAllLags(runtime_.readers, event));
  co_return co_await OffLoop(
      [&](const EventSettings& settings) { return store_.LogOwn(settings, event); });
}

}  // namespace exampled::daemon
