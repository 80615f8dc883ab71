// Runs a trainer whenever the device and the data allow it.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/conditions.h"
#include "cli/context.h"
#include "cli/train/daily_window.h"

namespace exampled::cli {

struct TrainOptions {
  std::string cursor;
  uint64_t min_new = 1;
  Conditions conditions;
  std::optional<DailyWindow> window;
  std::chrono::milliseconds grace = std::chrono::seconds(30);
  bool once = false;
  std::vector<std::string> command;
};

// Does the work of `examplectl train`. It returns only after an error or with `once`, and then
// gives the trainer's exit status.
StatusOr<int> ScheduleTraining(Context& context, const TrainOptions& options);

}  // namespace exampled::cli
