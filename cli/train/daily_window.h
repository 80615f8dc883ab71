#pragma once

#include <string>
#include <string_view>

#include "base/status.h"

namespace exampled::cli {

// A part of each day in local time, which may run past midnight.
class DailyWindow {
 public:
  // Parses text like "22:30-06:00". The caller puts the option's name in front of an error.
  static StatusOr<DailyWindow> Parse(std::string_view text);

  bool IsOpen() const;
  // Returns the time at which it opens, such as "22:30".
  std::string OpeningText() const;

 private:
  DailyWindow(int begin, int end) : begin_(begin), end_(end) {}

  // These are in minutes since midnight. The minute `end_` is outside.
  int begin_;
  int end_;
};

}  // namespace exampled::cli
