// Conversion of TensorBoard events to JSON, and of a trainer's JSON measurements to events.
#pragma once

#include <string>
#include <string_view>

#include "base/status.h"
#include "exampled/proto/event.pb.h"
#include "formats/json/json.h"

namespace exampled {

// Returns one object with "run" and the event's fields, named as in event.proto. Graphs, images and
// other opaque bytes are shown only by their size, as in {"bytes":786033}.
std::string EventToJson(std::string_view run, const tf::Event& event);

// Makes an event from {"step":1,"wall_time":…,"scalars":{TAG:0.5},"histograms":{TAG:[…]},
// "text":{TAG:"…"}}. Only the step is required. Nested objects make tags like "a/b", and null
// counts as absent.
StatusOr<tf::Event> EventFromJson(const JsonValue& line);

}  // namespace exampled
