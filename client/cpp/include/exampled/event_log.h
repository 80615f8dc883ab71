// Logging a training run for TensorBoard.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>
#include <exampled/client.h>

namespace exampled {

class Channel;

// For one thread at a time. Each call returns once its event is in the run's file, and rides out a
// restart of the daemon.
class EventLog {
 public:
  // `run` is one or more names like a collection's, joined by '/'. `first_step` is the first that
  // will be logged: what the run has from that step on is abandoned, and no longer shown. Fails at
  // once if no daemon is listening.
  static absl::StatusOr<EventLog> Open(ClientOptions options, std::string_view run,
                                       int64_t first_step);
  EventLog(EventLog&&) noexcept;
  EventLog& operator=(EventLog&&) noexcept;
  ~EventLog();

  // Kept as a float32.
  absl::Status Scalar(int64_t step, std::string_view tag, double value);

  // NaN and infinities are left out.
  absl::Status Histogram(int64_t step, std::string_view tag, std::span<const double> values);
  absl::Status Histogram(int64_t step, std::string_view tag, std::span<const float> values);

  // TensorBoard shows it as Markdown.
  absl::Status Text(int64_t step, std::string_view tag, std::string_view text);

  // Any serialized tensorflow.Event, of up to 4 MiB.
  absl::Status Add(std::string_view event);

  // Abandons the steps from this one on, as Open does: for going back to a checkpoint.
  absl::Status Restart(int64_t first_step);

 private:
  EventLog(std::unique_ptr<Channel> channel, std::string_view run);

  std::unique_ptr<Channel> channel_;
  std::string run_;
};

}  // namespace exampled
