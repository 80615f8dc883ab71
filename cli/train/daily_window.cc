#include "cli/train/daily_window.h"

#include <ctime>
#include <optional>

#include "base/text.h"
#include "base/units.h"

namespace exampled::cli {
namespace {

constexpr int kMinutesInADay = 24 * 60;

std::optional<int> ParseTimeOfDay(std::string_view text) {
  const size_t colon = text.find(':');
  if (colon == std::string_view::npos || text.size() != colon + 3) return std::nullopt;
  const StatusOr<uint64_t> hour = ParseWholeNumber(text.substr(0, colon), 0, 24);
  const StatusOr<uint64_t> minute = ParseWholeNumber(text.substr(colon + 1), 0, 59);
  if (!hour.ok() || !minute.ok() || *hour * 60 + *minute > kMinutesInADay) return std::nullopt;
  return static_cast<int>(*hour * 60 + *minute);
}

}  // namespace

StatusOr<DailyWindow> DailyWindow::Parse(std::string_view text) {
  const size_t dash = text.find('-');
  const std::optional<int> begin = ParseTimeOfDay(text.substr(0, dash));
  const std::optional<int> end = ParseTimeOfDay(text.substr(dash + 1));
  if (dash == std::string_view::npos || !begin || !end || *begin % kMinutesInADay == *end)
    return InvalidArgument("must be two different times like 01:00-06:00, not {}", Quote(text));
  return DailyWindow(*begin % kMinutesInADay, *end);
}

bool DailyWindow::IsOpen() const {
  // A device that travels may have changed its time zone.
  ::tzset();
  const std::time_t now = std::time(nullptr);
  std::tm local = {};
  ::localtime_r(&now, &local);
  const int minute = local.tm_hour * 60 + local.tm_min;
  return begin_ < end_ ? minute >= begin_ && minute < end_ : minute >= begin_ || minute < end_;
}

std::string DailyWindow::OpeningText() const {
  return fmt::format("{:02}:{:02}", begin_ / 60, begin_ % 60);
}

}  // namespace exampled::cli
