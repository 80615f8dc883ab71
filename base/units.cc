#include "base/units.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>

#include <absl/strings/ascii.h>

#include "base/text.h"

namespace exampled {
namespace {

struct Unit {
  std::string_view name;
  int64_t size;
};

constexpr int64_t kDayMs = 86'400'000;
constexpr Unit kTimeUnits[] = {{"d", kDayMs}, {"h", 3'600'000}, {"m", 60'000},
                               {"s", 1000},   {"ms", 1},        {"w", 7 * kDayMs}};

constexpr Unit kSizeUnits[] = {{"", 1},
                               {"B", 1},
                               {"KiB", 1 << 10},
                               {"MiB", 1 << 20},
                               {"GiB", 1 << 30},
                               {"TiB", int64_t{1} << 40},
                               {"kB", 1000},
                               {"KB", 1000},
                               {"MB", 1'000'000},
                               {"GB", 1'000'000'000},
                               {"TB", 1'000'000'000'000}};

void SkipBlanks(std::string_view& text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
}

// Takes a number and its unit off the front of `text`.
std::optional<double> TakeQuantity(std::string_view& text, std::span<const Unit> units) {
  SkipBlanks(text);
  if (text.empty() || !absl::ascii_isdigit(text[0])) return std::nullopt;
  double number = 0;
  const auto [end, error] =
      std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  text = {end, text.end()};
  SkipBlanks(text);
  const std::string_view name(text.begin(),
                              std::find_if_not(text.begin(), text.end(), absl::ascii_isalpha));
  text.remove_prefix(name.size());
  SkipBlanks(text);
  for (const Unit& unit : units) {
    if (error == std::errc() && unit.name == name) return number * static_cast<double>(unit.size);
  }
  return std::nullopt;
}

}  // namespace

StatusOr<uint64_t> ParseWholeNumber(std::string_view text, uint64_t least, uint64_t most) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc() && end == text.end() && number >= least && number <= most) return number;
  return InvalidArgument("must be a whole number from {} to {}, not {}", least, Commas(most),
                         Quote(text));
}

StatusOr<std::chrono::milliseconds> ParseDuration(std::string_view text) {
  if (text == "0") return std::chrono::milliseconds(0);
  double total = 0;
  std::string_view rest = text;
  do {
    const std::optional<double> part = TakeQuantity(rest, kTimeUnits);
    if (!part) {
      return InvalidArgument("must be a duration such as 30s, 5m, 12h or 30d, not {}", Quote(text));
    }
    total += *part;
  } while (!rest.empty());
  if (total > 36'525.0 * kDayMs) return InvalidArgument("must be at most 100 years");
  return std::chrono::milliseconds(std::llround(total));
}

StatusOr<uint64_t> ParseByteSize(std::string_view text) {
  std::string_view rest = text;
  const std::optional<double> bytes = TakeQuantity(rest, kSizeUnits);
  // A point without a unit is refused, because "1.000" probably means a thousand.
  const bool bare_fraction =
      text.find('.') != std::string_view::npos && absl::ascii_isdigit(text.back());
  if (bytes && rest.empty() && *bytes < 1e18 && !bare_fraction) return std::llround(*bytes);
  return InvalidArgument("must be a size such as 500MB or 2GiB, not {}", Quote(text));
}

std::string FormatDuration(std::chrono::milliseconds duration) {
  std::string text;
  int64_t left = duration.count();
  for (const Unit& unit : kTimeUnits) {
    if (left >= unit.size) text += fmt::format("{}{}", left / unit.size, unit.name);
    left %= unit.size;
  }
  return text.empty() ? "0s" : text;
}

}  // namespace exampled
