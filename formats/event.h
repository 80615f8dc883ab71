// Making and parsing the events that TensorBoard shows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "exampled/proto/event.pb.h"
#include "proto/status.h"

namespace exampled {

// As many as TensorBoard draws.
inline constexpr size_t kHistogramBuckets = 30;

// Valid names are safe as relative paths.
Status CheckRunName(std::string_view run);
Status CheckTag(std::string_view tag);

// Seconds since 1970.
double WallTime();

// These two carry the current time.
tf::Event NewEvent(int64_t step);
tf::Event StartEvent(int64_t step);

// Each adds a value to the event's summary. `tag` must have passed CheckTag.
void AddScalar(std::string_view tag, double value, tf::Event& event);
// Buckets of equal width. NaN and infinities are left out.
void AddHistogram(std::string_view tag, std::span<const double> values, tf::Event& event);
void AddText(std::string_view tag, std::string_view text, tf::Event& event);

// Keeps unknown fields. False for bytes that are no event, a tf.Example included.
bool ParseEvent(std::string_view bytes, tf::Event& event);

}  // namespace exampled
