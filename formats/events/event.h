// Functions that build and parse the events that TensorBoard shows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/status.h"
#include "exampled/proto/event.pb.h"

namespace exampled {

// TensorBoard draws histograms with this many buckets.
inline constexpr size_t kHistogramBuckets = 30;

// A name that passes is safe to use as a relative path.
Status CheckRunName(std::string_view run);
Status CheckTag(std::string_view tag);

// Returns the current time in seconds since 1970.
double WallTime();

// These make an empty event and a START event, both stamped with the current time.
tf::Event NewEvent(int64_t step);
tf::Event StartEvent(int64_t step);

// These three add a value to the event's summary. `tag` must have passed CheckTag.
void AddScalar(std::string_view tag, double value, tf::Event& event);
// The buckets have equal widths. NaNs and infinities are left out.
void AddHistogram(std::string_view tag, std::span<const double> values, tf::Event& event);
void AddText(std::string_view tag, std::string_view text, tf::Event& event);

// Parses an event and keeps its unknown fields. Returns false for other data, such as an Example.
bool ParseEvent(std::string_view bytes, tf::Event& event);

}  // namespace exampled
