// A filter's numeric literal, ready to be compared with integers and with floats.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace exampled::filter {

struct Number {
  // Takes "3", "-0.5", "1e-3", "inf" and the like, with any number of digits.
  static std::optional<Number> Parse(std::string_view word);

  // Ascending by value.
  auto operator<=>(const Number&) const = default;

  // The value is `whole`, or lies to this `side` of it (-1 or 1) with no other int64 in between.
  // That keeps comparisons exact where a double would round.
  int64_t whole = 0;
  int side = 0;
  float rounded = 0;
  std::string text;  // One spelling for each value.
};

inline std::partial_ordering Compare(int64_t value, const Number& number) {
  return value != number.whole ? value <=> number.whole : 0 <=> number.side;
}

inline std::partial_ordering Compare(float value, const Number& number) {
  return value <=> number.rounded;
}

}  // namespace exampled::filter
