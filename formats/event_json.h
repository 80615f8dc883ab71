// Events as JSON: all that one holds on the way out, and a trainer's measurements on the way in.
#pragma once

#include <string>
#include <string_view>

#include "exampled/proto/event.pb.h"
#include "formats/json.h"
#include "proto/status.h"

namespace exampled {

// One object: "run", and the event's fields under their names in event.proto. Graphs, images and
// other opaque bytes show as their size, {"bytes":786033}.
std::string EventToJson(std::string_view run, const tf::Event& event);

// From {"step":1,"wall_time":…,"scalars":{TAG:0.5},"histograms":{TAG:[…]},"text":{TAG:"…"}}, of
// which only the step is required. Nested objects make tags like "a/b", and null is absent.
StatusOr<tf::Event> EventFromJson(const JsonValue& line);

}  // namespace exampled
