// Helpers that build and read TensorBoard event files.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "formats/events/event.h"
#include "formats/events/event_reader.h"
#include "formats/events/event_scalars.h"
#include "formats/tfrecord/tfrecord.h"
#include "tests/support/test.h"

namespace exampled {

// The points of a curve, as pairs of TensorBoard step and value.
using Points = std::vector<std::pair<int64_t, double>>;

inline tf::Event LossEvent(int64_t step, double value) {
  tf::Event event = NewEvent(step);
  AddScalar("loss", value, event);
  return event;
}

inline std::string EventFileOf(const std::vector<tf::Event>& events) {
  std::string file;
  for (const tf::Event& event : events) AppendTfRecord(event.SerializeAsString(), file);
  return file;
}

// Returns the event files of the run at `path`, which must hold exactly one run.
inline std::vector<std::string> EventFilesAt(const std::string& path) {
  const std::vector<EventRun> runs = VALUE(FindRuns(path));
  REQUIRE(runs.size() == 1);
  return runs[0].files;
}

// Returns the events of the run at `path`. Its files may be unfinished, but not damaged.
inline std::vector<tf::Event> EventsAt(const std::string& path) {
  std::vector<tf::Event> events;
  const auto keep = [&events](const tf::Event& event) {
    events.push_back(event);
    return OkStatus();
  };
  for (const std::string& file : EventFilesAt(path))
    REQUIRE_OK(VALUE(ReadEventFile(file, keep)).damage);
  return events;
}

inline Points PointsOf(const std::vector<tf::Event>& events, const std::string& tag = "loss") {
  RunScalars scalars;
  for (const tf::Event& event : events) REQUIRE_OK(scalars.Add(event));
  Points points;
  if (!scalars.curves().contains(tag)) return points;
  for (const CurvePoint& point : scalars.curves().at(tag))
    points.emplace_back(point.step, point.value);
  return points;
}

}  // namespace exampled
