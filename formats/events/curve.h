// A training curve, such as the loss at each step, and how to plot it in a terminal.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace exampled {

struct CurvePoint {
  int64_t step = 0;
  double wall_time = 0;
  double value = 0;
};

// A curve's points in the order in which they were logged. Steps may repeat or go back.
using Curve = std::vector<CurvePoint>;

// Plots a curve with Braille characters. The plot is `rows` lines high, with two more for the step
// axis, and at most `columns` wide unless the labels need more. A NaN or an infinity leaves a gap
// in the curve and a cross on the axis.
std::string DrawCurve(const Curve& curve, int columns, int rows);

}  // namespace exampled
