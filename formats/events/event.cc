#include "formats/events/event.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>
#include <string>
#include <vector>

#include <exampled/limits.h>
#include <exampled/tensor.h>

#include "base/clock.h"
#include "base/names.h"
#include "base/text.h"

namespace exampled {
namespace {

tf::Summary::Value& AddValue(std::string_view tag, tf::Event& event) {
  tf::Summary::Value& value = *event.mutable_summary()->add_value();
  value.set_tag(std::string(tag));
  return value;
}

}  // namespace

Status CheckRunName(std::string_view run) {
  if (run.size() > kMaxNameBytes) {
    return InvalidArgument("the run name {} has {} bytes; the limit is {}", Quote(run),
                           Commas(run.size()), kMaxNameBytes);
  }
  if (run.find("tfevents") != std::string_view::npos) {
    return InvalidArgument(
        "TensorBoard would take the run {} for a file: choose a name without \"tfevents\"",
        Quote(run));
  }
  for (size_t begin = 0; begin <= run.size();) {
    const std::string_view part = run.substr(begin, run.find('/', begin) - begin);
    const Status status = CheckName("run", part);
    if (!status.ok()) return part == run ? status : Annotate(status, "in " + Quote(run));
    begin += part.size() + 1;
  }
  return OkStatus();
}

Status CheckTag(std::string_view tag) {
  if (!tag.empty() && IsUtf8(tag)) return OkStatus();
  return InvalidArgument("{} is not a valid tag: use UTF-8 text that is not empty", Quote(tag));
}

double WallTime() { return std::chrono::duration<double>(ReadClock(CLOCK_REALTIME)).count(); }

tf::Event NewEvent(int64_t step) {
  tf::Event event;
  event.set_wall_time(WallTime());
  event.set_step(step);
  return event;
}

tf::Event StartEvent(int64_t step) {
  tf::Event event = NewEvent(step);
  event.mutable_session_log()->set_status(tf::SessionLog::START);
  return event;
}

void AddScalar(std::string_view tag, double value, tf::Event& event) {
  AddValue(tag, event).set_simple_value(static_cast<float>(value));
}

void AddHistogram(std::string_view tag, std::span<const double> values, tf::Event& event) {
  tf::Summary::Histogram& histogram = *AddValue(tag, event).mutable_histo();
  std::vector<double> finite(values.begin(), values.end());
  std::erase_if(finite, [](double value) { return !std::isfinite(value); });
  if (finite.empty()) return;
  const double min = *std::min_element(finite.begin(), finite.end());
  const double max = *std::max_element(finite.begin(), finite.end());
  histogram.set_min(min);
  histogram.set_max(max);
  histogram.set_num(static_cast<double>(finite.size()));
  histogram.set_sum(std::accumulate(finite.begin(), finite.end(), 0.0));
  histogram.set_sum_squares(std::inner_product(finite.begin(), finite.end(), finite.begin(), 0.0));

  const size_t buckets = min == max ? 1 : kHistogramBuckets;
  for (size_t i = 1; i <= buckets; ++i) {
    const double share = static_cast<double>(i) / static_cast<double>(buckets);
    histogram.add_bucket_limit(std::lerp(min, max, share));
    histogram.add_bucket(0);
  }
  const auto& limits = histogram.bucket_limit();
  for (const double value : finite) {
    const auto bucket = std::upper_bound(limits.begin(), limits.end() - 1, value) - limits.begin();
    ++histogram.mutable_bucket()->at(static_cast<int>(bucket));
  }
}

void AddText(std::string_view tag, std::string_view text, tf::Event& event) {
  tf::Summary::Value& value = AddValue(tag, event);
  // Every value names its plugin, because the file that holds the tag's first value may be removed.
  value.mutable_metadata()->mutable_plugin_data()->set_plugin_name("text");
  value.mutable_tensor()->set_dtype(static_cast<int>(DType::kString));
  value.mutable_tensor()->add_string_val(IsUtf8(text) ? std::string(text) : Printable(text));
}

bool ParseEvent(std::string_view bytes, tf::Event& event) {
  if (!event.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return false;
  // Almost any message parses as an Event with only unknown fields, so require a known one.
  return bytes.empty() || event.what_case() != tf::Event::WHAT_NOT_SET || event.wall_time() != 0 ||
         event.step() != 0;
}

}  // namespace exampled
