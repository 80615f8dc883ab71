// A measurement over the steps of a run, and its picture in a terminal.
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

// In the order in which they were logged, so steps may repeat or go back.
using Curve = std::vector<CurvePoint>;

// Lines of Braille dots, `rows` high above two for the axis of steps, and at most `columns` wide
// unless the labels need more. NaN and infinities break the line, and put a cross on that axis.
std::string DrawCurve(const Curve& curve, int columns, int rows);

}  // namespace exampled
