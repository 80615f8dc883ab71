// Extraction of scalar curves, such as loss and accuracy, from a run's events.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>

#include "base/status.h"
#include "exampled/proto/event.pb.h"
#include "formats/events/curve.h"

namespace exampled {

// These limit one run, because all of its points are held in memory.
inline constexpr size_t kMaxRunPoints = 16'000'000;
inline constexpr size_t kMaxRunTags = 100'000;
inline constexpr size_t kMaxRunTagBytes = 16 << 20;

// Collects the curves of one run, by tag.
//
// A scalar is a simple_value, or a numeric tensor of rank 0 whose tag has the plugin "scalars" or
// no plugin. As in TensorBoard, every START event but the first discards the points from its step
// on.
class RunScalars {
 public:
  // Adds the run's next event. Fails past a limit, with a message to put after the run's name.
  Status Add(const tf::Event& event);

  // Returns the curves by tag. Each has at least one point.
  const std::map<std::string, Curve>& curves() const { return curves_; }

 private:
  void DiscardFrom(int64_t step);

  std::map<std::string, Curve> curves_;
  // Maps each tag to whether its plugin is "scalars", or to nothing until it names a plugin.
  std::map<std::string, std::optional<bool>> plugins_;
  size_t tag_bytes_ = 0;
  size_t points_ = 0;  // This includes discarded points, whose memory is not freed.
  bool started_ = false;
};

}  // namespace exampled
