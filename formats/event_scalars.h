// The curves that a run's events make.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "exampled/proto/event.pb.h"
#include "formats/curve.h"

namespace exampled {

// A scalar is a simple_value, or a number in a tensor of rank 0 whose tag belongs to the plugin
// "scalars" or to none. As in TensorBoard, every START but the first discards the points from its
// step on.
class RunScalars {
 public:
  // Takes one run's events in order.
  void Add(const tf::Event& event);

  // By tag. None is empty.
  const std::map<std::string, Curve>& curves() const { return curves_; }

 private:
  std::optional<double> ScalarOf(const std::string& tag, const tf::Summary::Value& value);
  void DiscardFrom(int64_t step);

  std::map<std::string, Curve> curves_;
  std::map<std::string, std::string> plugins_;
  bool started_ = false;
};

}  // namespace exampled
