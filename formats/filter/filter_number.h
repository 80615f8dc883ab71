// Numbers in filters, and their comparison with feature values.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace exampled::filter {

// A numeric literal, in forms that can be compared with both int64 and float values.
struct Number {
  // Parses "3", "-0.5", "1e-3", "inf" and the like, with any number of digits.
  static std::optional<Number> Parse(std::string_view word);

  // Numbers are ordered by value.
  auto operator<=>(const Number&) const = default;

  // If `side` is 0, the value is exactly `whole`. If it is -1 or 1, the value is below or above
  // `whole`, with no int64 in between. This keeps integer comparisons exact where a double would
  // round.
  int64_t whole = 0;
  int side = 0;
  float rounded = 0;
  std::string text;  // The canonical spelling: equal values have equal text.
};

inline std::partial_ordering Compare(int64_t value, const Number& number) {
  return value != number.whole ? value <=> number.whole : 0 <=> number.side;
}

inline std::partial_ordering Compare(float value, const Number& number) {
  return value <=> number.rounded;
}

}  // namespace exampled::filter
