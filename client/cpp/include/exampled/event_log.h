// The API for logging a training run, so that TensorBoard can show it.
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

// A log of one training run, which the daemon writes as TensorBoard event files. Use it from one
// thread at a time. Each call returns once its event is in the run's file, and retries if the
// daemon restarts.
class EventLog {
 public:
  // Opens the log of `run`, which is one or more names joined by '/', such as "mnist/train". Each
  // name follows the rules for a collection's name.
  //
  // `first_step` is the first training step that the caller will log. Whatever the run already has
  // from that step on is abandoned, and is no longer shown. Fails at once if no daemon is
  // listening.
  static absl::StatusOr<EventLog> Open(ClientOptions options, std::string_view run,
                                       int64_t first_step);
  EventLog(EventLog&&) noexcept;
  EventLog& operator=(EventLog&&) noexcept;
  ~EventLog();

  // Logs one point of a curve. The value is stored as a float32.
  absl::Status Scalar(int64_t step, std::string_view tag, double value);

  // Logs a histogram of the values, leaving out NaN and infinities.
  absl::Status Histogram(int64_t step, std::string_view tag, std::span<const double> values);
  absl::Status Histogram(int64_t step, std::string_view tag, std::span<const float> values);

  // Logs text, which TensorBoard shows as Markdown.
  absl::Status Text(int64_t step, std::string_view tag, std::string_view text);

  // Logs any serialized tensorflow.Event of up to 4 MiB.
  absl::Status Add(std::string_view event);

  // Abandons the steps from `first_step` on, as Open does. Call it when training goes back to an
  // earlier checkpoint of the model.
  absl::Status Restart(int64_t first_step);

 private:
  EventLog(std::unique_ptr<Channel> channel, std::string_view run);

  std::unique_ptr<Channel> channel_;
  std::string run_;
};

}  // namespace exampled
