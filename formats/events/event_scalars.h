// Extraction of scalar curves, such as loss and accuracy, from a run's events.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>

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
// no plugin. As in TensorBoard, every START event but the first abandons the points from its step
// on. But one folder may have the files of several programs, so some curves lose those points only
// if they are logged to again: the curves that another writer logged, and those that would vanish.
class RunScalars {
 public:
  // Adds the run's next event, from the file at `path`. Fails past a limit, with a message to put
  // after the run's name.
  Status Add(const tf::Event& event, std::string_view path = {});

  // Returns the curves by tag. Each has at least one point.
  const std::map<std::string, Curve>& curves() const { return curves_; }

 private:
  struct TagState {
    // Whether its plugin is "scalars". It is absent until the tag names a plugin.
    std::optional<bool> is_scalars;
    // Identifies the writer of its last point.
    size_t writer = 0;
    // The step from which its points go, once it is logged to again.
    std::optional<int64_t> abandoned_from;
  };

  void AbandonFrom(int64_t step);

  std::map<std::string, Curve> curves_;
  std::map<std::string, TagState> tags_;
  std::string path_;
  size_t writer_ = 0;
  size_t tag_bytes_ = 0;
  size_t points_ = 0;  // This includes discarded points, whose memory is not freed.
  bool started_ = false;
};

}  // namespace exampled
