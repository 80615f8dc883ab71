#include "formats/events/curve.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include <fmt/format.h>

namespace exampled {
namespace {

// A Braille character has two dots across and four down.
constexpr int kAcross = 2;
constexpr int kDown = 4;

struct Dot {
  int x;
  int y;  // From the top.
};

// A grid of Braille characters in which single dots can be set.
class Canvas {
 public:
  Canvas(int columns, int rows) : cells_(rows, std::vector<uint8_t>(columns)) {}

  void Line(Dot from, Dot to) {
    static constexpr std::array<std::array<uint8_t, kDown>, kAcross> kBits = {
        {{0x01, 0x02, 0x04, 0x40}, {0x08, 0x10, 0x20, 0x80}}};
    const int length = std::max({std::abs(to.x - from.x), std::abs(to.y - from.y), 1});
    for (int i = 0; i <= length; ++i) {
      const double share = static_cast<double>(i) / length;
      const auto x = std::lround(from.x + share * (to.x - from.x));
      const auto y = std::lround(from.y + share * (to.y - from.y));
      cells_[y / kDown][x / kAcross] |= kBits[x % kAcross][y % kDown];
    }
  }

  // Returns one row as UTF-8, without trailing spaces.
  std::string Row(int row) const {
    std::string text;
    for (const uint8_t dots : cells_[row]) {
      if (dots == 0) {
        text += ' ';
      } else {  // U+2800 plus the dots.
        text +=
            {'\xe2', static_cast<char>(0xa0 | dots >> 6), static_cast<char>(0x80 | (dots & 63))};
      }
    }
    return text.erase(text.find_last_not_of(' ') + 1);
  }

 private:
  std::vector<std::vector<uint8_t>> cells_;
};

// The lowest and highest values on one axis.
struct Range {
  void Extend(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }

  // Scales a value to an index below `dots`. Halving first keeps the subtraction from overflowing.
  int DotIndex(double value, int dots) const {
    const double span = high / 2 - low / 2;
    const double share = span > 0 ? (value / 2 - low / 2) / span : 0.5;
    return static_cast<int>(std::lround(share * (dots - 1)));
  }

  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();
};

// Returns a label or "" for each row, with enough digits to tell the top from the bottom.
std::vector<std::string> ValueLabels(const Range& values, int rows) {
  std::vector<std::string> labels(rows);
  if (values.low == values.high) labels[(rows - 1) / 2] = fmt::format("{:.6g}", values.low);
  if (values.low >= values.high) return labels;
  for (int digits = 4; labels.front() == labels.back(); ++digits) {
    labels.front() = fmt::format("{:.{}g}", values.high, digits);
    labels.back() = fmt::format("{:.{}g}", values.low, digits);
    if (rows % 2 == 1)
      labels[rows / 2] = fmt::format("{:.{}g}", values.low / 2 + values.high / 2, digits);
  }
  return labels;
}

std::string StepLabels(int64_t first, int64_t last, int columns) {
  const std::string left = std::to_string(first);
  const int width = static_cast<int>(left.size());
  if (first == last) return fmt::format("{:>{}}", left, (columns + width + 1) / 2);
  return fmt::format("{} {:>{}}", left, last, std::max(columns - width - 1, 1));
}

}  // namespace

std::string DrawCurve(const Curve& curve, int columns, int rows) {
  if (curve.empty()) return "";
  rows = std::max(rows, 2);
  Range values;
  int64_t first = curve[0].step;
  int64_t last = first;
  for (const CurvePoint& point : curve) {
    first = std::min(first, point.step);
    last = std::max(last, point.step);
    if (std::isfinite(point.value)) values.Extend(point.value);
  }
  const Range steps{static_cast<double>(first), static_cast<double>(last)};
  const std::vector<std::string> labels = ValueLabels(values, rows);
  int margin = 1;
  for (const std::string& label : labels) margin = std::max(margin, static_cast<int>(label.size()));
  constexpr int kFewestColumns = 8;
  columns = std::max(columns - margin - 2, kFewestColumns);

  Canvas canvas(columns, rows);
  std::vector<bool> crossed(columns);
  constexpr Dot kNowhere{std::numeric_limits<int>::max(), 0};
  Dot previous = kNowhere;
  for (const CurvePoint& point : curve) {
    const int x = steps.DotIndex(static_cast<double>(point.step), columns * kAcross);
    if (std::isfinite(point.value)) {
      const Dot dot{x, rows * kDown - 1 - values.DotIndex(point.value, rows * kDown)};
      // Where a trainer restarted from an earlier step, no line is drawn back to it.
      canvas.Line(previous.x <= x ? previous : dot, dot);
      previous = dot;
    } else {
      crossed[x / kAcross] = true;
      previous = kNowhere;
    }
  }

  std::string text;
  for (int row = 0; row < rows; ++row) {
    text += fmt::format("{:>{}} {}{}\n", labels[row], margin, labels[row].empty() ? "│" : "┤",
                        canvas.Row(row));
  }
  const std::string indent(margin + 1, ' ');
  text += indent + "└";
  for (const bool cross : crossed) text += cross ? "×" : "─";
  return fmt::format("{}\n{} {}\n", text, indent, StepLabels(first, last, columns));
}

}  // namespace exampled
