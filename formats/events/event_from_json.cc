#include <cmath>
#include <limits>
#include <optional>
#include <vector>

#include "base/text.h"
#include "formats/events/event.h"
#include "formats/events/event_json.h"

namespace exampled {
namespace {

std::optional<double> NumberOf(const JsonValue& value) {
  using Limits = std::numeric_limits<double>;
  if (!value.is_string()) return value.AsDouble();
  if (value.text() == "NaN") return Limits::quiet_NaN();
  if (value.text() == "Infinity") return Limits::infinity();
  if (value.text() == "-Infinity") return -Limits::infinity();
  return std::nullopt;
}

StatusOr<int64_t> StepOf(const JsonValue& value) {
  if (const auto step = value.AsInt()) return *step;
  // A whole float is accepted, because pandas and others write 3 as 3.0.
  const auto number = value.AsDouble();
  if (number && std::abs(*number) <= 0x1p53 && *number == std::trunc(*number))
    return static_cast<int64_t>(*number);
  return InvalidArgument(R"(needs a "step" that is a whole number, without quotes)");
}

Status TakeScalar(const std::string& tag, const JsonValue& value, tf::Event& event) {
  const auto number = NumberOf(value);
  if (!number) return InvalidArgument("the scalar {} must be a number, without quotes", Quote(tag));
  AddScalar(tag, *number, event);
  return OkStatus();
}

bool Flatten(const JsonValue& list, std::vector<double>& numbers) {
  for (const JsonValue& item : list.items()) {
    if (const auto number = NumberOf(item)) {
      numbers.push_back(*number);
    } else if (!item.is_null() && !(item.is_array() && Flatten(item, numbers))) {
      return false;
    }
  }
  return true;
}

Status TakeHistogram(const std::string& tag, const JsonValue& value, tf::Event& event) {
  std::vector<double> numbers;
  if (!value.is_array() || !Flatten(value, numbers))
    return InvalidArgument("the histogram {} must be a list of numbers", Quote(tag));
  AddHistogram(tag, numbers, event);
  return OkStatus();
}

Status TakeText(const std::string& tag, const JsonValue& value, tf::Event& event) {
  if (!value.is_string()) return InvalidArgument("the text {} must be a string", Quote(tag));
  AddText(tag, value.text(), event);
  return OkStatus();
}

using Take = Status (*)(const std::string& tag, const JsonValue& value, tf::Event& event);

Status TakeEach(Take take, const JsonValue& tags, const std::string& prefix, size_t& tag_bytes,
                tf::Event& event) {
  if (!tags.is_object())
    return InvalidArgument("{} must be an object that gives each tag its value", Quote(tags.key()));
  for (const JsonValue& value : tags.items()) {
    const std::string tag = prefix + value.key();
    tag_bytes += tag.size();
    if (tag_bytes > kMaxJsonNameBytes) {
      return InvalidArgument("the tags come to over {}", ByteSize(kMaxJsonNameBytes));
    }
    RETURN_IF_ERROR(CheckTag(tag));
    if (value.is_null()) continue;
    RETURN_IF_ERROR(value.is_object() ? TakeEach(take, value, tag + '/', tag_bytes, event)
                                      : take(tag, value, event));
  }
  return OkStatus();
}

Status TakeMember(const JsonValue& member, size_t& tag_bytes, tf::Event& event) {
  const std::string& key = member.key();
  if (key == "step" || member.is_null()) return OkStatus();
  if (key == "scalars") return TakeEach(TakeScalar, member, "", tag_bytes, event);
  if (key == "histograms") return TakeEach(TakeHistogram, member, "", tag_bytes, event);
  if (key == "text") return TakeEach(TakeText, member, "", tag_bytes, event);
  if (key != "wall_time") {
    return InvalidArgument(
        R"(has the unknown member {}; put values under "scalars", "histograms" or "text")",
        Quote(key));
  }
  // As seconds this would be the year 5138, so a later time must be in a smaller unit.
  constexpr double kTooLate = 1e11;
  const double seconds = member.AsDouble().value_or(-1);
  if (std::isnan(seconds) || seconds < 0 || seconds >= kTooLate)
    return InvalidArgument(R"("wall_time" must be a number of seconds since 1970)");
  event.set_wall_time(seconds);
  return OkStatus();
}

}  // namespace

StatusOr<tf::Event> EventFromJson(const JsonValue& line) {
  if (!line.is_object())
    return InvalidArgument(R"(is not an object like {{"step":1,"scalars":{{"loss":0.5}}}})");
  ASSIGN_OR_RETURN(const int64_t step, StepOf(line["step"]));
  tf::Event event = NewEvent(step);
  size_t tag_bytes = 0;
  for (const JsonValue& member : line.items()) {
    RETURN_IF_ERROR(TakeMember(member, tag_bytes, event));
  }
  return event;
}

}  // namespace exampled
