// The curves that a run's events make.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>

#include "exampled/proto/event.pb.h"
#include "formats/curve.h"
#include "proto/status.h"

namespace exampled {

// What one run may have, since it is all held in memory.
inline constexpr size_t kMaxRunPoints = 16'000'000;
inline constexpr size_t kMaxRunTags = 100'000;
inline constexpr size_t kMaxRunTagBytes = 16 << 20;

// A scalar is a simple_value, or a number in a tensor of rank 0 whose tag belongs to the plugin
// "scalars" or to none. As in TensorBoard, every START but the first discards the points from its
// step on.
class RunScalars {
 public:
  // Takes one run's events in order. Fails past a limit, and the message follows the run's name.
  Status Add(const tf::Event& event);

  // By tag. None is empty.
  const std::map<std::string, Curve>& curves() const { return curves_; }

 private:
  void DiscardFrom(int64_t step);

  std::map<std::string, Curve> curves_;
  // For every tag: whether its plugin is "scalars", once it has named one.
  std::map<std::string, std::optional<bool>> plugins_;
  size_t tag_bytes_ = 0;
  size_t points_ = 0;  // With those that were discarded, whose room is kept.
  bool started_ = false;
};

}  // namespace exampled
