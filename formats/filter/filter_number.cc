#include "formats/filter/filter_number.h"

#include <algorithm>
#include <limits>

#include <absl/strings/numbers.h>
#include <fmt/format.h>

namespace exampled::filter {
namespace {

// This exponent is far beyond any float or int64, yet cannot overflow an int.
constexpr size_t kLongestExponent = 6;
// Numbers that need more zeros than this are spelled with an exponent.
constexpr int kMaxZeros = 20;

// The number 0.DIGITS times ten to the power `point`. The digits neither start nor end with 0.
struct Decimal {
  std::string digits;
  int point = 0;
};

bool Take(std::string_view& from, char character) {
  const bool found = from.starts_with(character);
  from.remove_prefix(found ? 1 : 0);
  return found;
}

// Consumes an optional sign, and returns whether it was a minus.
bool TakeSign(std::string_view& from) { return !Take(from, '+') && Take(from, '-'); }

std::string TakeDigits(std::string_view& from) {
  std::string digits(from.substr(0, from.find_first_not_of("0123456789")));
  from.remove_prefix(digits.size());
  return digits;
}

std::optional<Decimal> ParseDecimal(std::string_view word) {
  std::string digits = TakeDigits(word);
  int point = static_cast<int>(digits.size());
  if (Take(word, '.')) digits += TakeDigits(word);
  if (Take(word, 'e') || Take(word, 'E')) {
    const int sign = TakeSign(word) ? -1 : 1;
    const std::string exponent = TakeDigits(word);
    if (exponent.empty() || exponent.size() > kLongestExponent) return std::nullopt;
    point += sign * std::stoi(exponent);
  }
  if (digits.empty() || !word.empty()) return std::nullopt;
  const size_t first = digits.find_first_not_of('0');
  if (first == std::string::npos) return Decimal();
  point -= static_cast<int>(first);
  // Past this, the canonical spelling's exponent would be too long to read back.
  if (std::abs(point) >= 999'999) return std::nullopt;
  return Decimal{digits.substr(first, digits.find_last_not_of('0') + 1 - first), point};
}

std::string Spell(const Decimal& decimal) {
  const auto& [digits, point] = decimal;
  const int size = static_cast<int>(digits.size());
  if (point < -kMaxZeros || point > size + kMaxZeros) {
    return fmt::format("{}{}{}e{}", digits[0], size > 1 ? "." : "", digits.substr(1), point - 1);
  }
  if (point <= 0) return "0." + std::string(-point, '0') + digits;
  if (point >= size) return digits + std::string(point - size, '0');
  return digits.substr(0, point) + "." + digits.substr(point);
}

}  // namespace

std::optional<Number> Number::Parse(std::string_view word) {
  using Limits = std::numeric_limits<int64_t>;
  const bool negative = TakeSign(word);
  const std::string sign = negative ? "-" : "";
  // Start from infinity. Its `whole` and `side` are also right for any value outside int64's range.
  Number number{.whole = negative ? Limits::min() : Limits::max(),
                .side = negative ? -1 : 1,
                .rounded = (negative ? -1.f : 1.f) * std::numeric_limits<float>::infinity(),
                .text = sign + "inf"};
  if (word == "inf") return number;

  const std::optional<Decimal> decimal = ParseDecimal(word);
  if (!decimal) return std::nullopt;
  if (decimal->digits.empty()) return Number{.text = "0"};
  number.text = sign + Spell(*decimal);
  if (!absl::SimpleAtof(number.text, &number.rounded)) return std::nullopt;

  std::string whole_digits = decimal->digits;
  whole_digits.resize(std::clamp(decimal->point, 0, Limits::digits10 + 2), '0');
  if (int64_t whole = 0; absl::SimpleAtoi(sign + "0" + whole_digits, &whole)) {
    number.whole = whole;
    if (decimal->point >= std::ssize(decimal->digits)) number.side = 0;
  }
  return number;
}

}  // namespace exampled::filter
