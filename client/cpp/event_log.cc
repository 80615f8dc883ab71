#include <vector>

#include <exampled/event_log.h>

#include "client/cpp/channel.h"
#include "formats/events/event.h"
#include "ipc/paths.h"

namespace exampled {
namespace {

// Logs an event with one value. `add` is AddScalar, AddHistogram or AddText.
template <typename Value>
Status LogValue(EventLog& log, void (*add)(std::string_view, Value, tf::Event&), int64_t step,
                std::string_view tag, Value value) {
  RETURN_IF_ERROR(CheckTag(tag));
  tf::Event event = NewEvent(step);
  add(tag, value, event);
  return log.Add(event.SerializeAsString());
}

}  // namespace

StatusOr<EventLog> EventLog::Open(ClientOptions options, std::string_view run, int64_t first_step) {
  RETURN_IF_ERROR(CheckRunName(run));
  if (options.socket.empty()) options.socket = ipc::DefaultSocket();
  EventLog log(std::make_unique<Channel>(std::move(options)), run);
  RETURN_IF_ERROR(log.channel_->Connect());
  RETURN_IF_ERROR(log.Restart(first_step));
  return log;
}

EventLog::EventLog(std::unique_ptr<Channel> channel, std::string_view run)
    : channel_(std::move(channel)), run_(run) {}
EventLog::EventLog(EventLog&&) noexcept = default;
EventLog& EventLog::operator=(EventLog&&) noexcept = default;
EventLog::~EventLog() = default;

Status EventLog::Scalar(int64_t step, std::string_view tag, double value) {
  return LogValue(*this, AddScalar, step, tag, value);
}

Status EventLog::Histogram(int64_t step, std::string_view tag, std::span<const double> values) {
  return LogValue(*this, AddHistogram, step, tag, values);
}

Status EventLog::Histogram(int64_t step, std::string_view tag, std::span<const float> values) {
  return Histogram(step, tag, std::vector<double>(values.begin(), values.end()));
}

Status EventLog::Text(int64_t step, std::string_view tag, std::string_view text) {
  return LogValue(*this, AddText, step, tag, text);
}

Status EventLog::Restart(int64_t first_step) {
  return Add(StartEvent(first_step).SerializeAsString());
}

Status EventLog::Add(std::string_view event) {
  wire::Request request;
  request.mutable_log_events()->set_run(run_);
  request.mutable_log_events()->add_events(std::string(event));
  return channel_->Call(request).status();
}

}  // namespace exampled
