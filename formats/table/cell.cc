#include "formats/table/cell.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>

#include <absl/strings/ascii.h>
#include <absl/strings/charconv.h>
#include <absl/strings/match.h>
#include <absl/time/time.h>

namespace exampled {
namespace {

using CellType = CellValue::Type;

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

bool TakePrefix(std::string_view& text, std::string_view prefix) {
  const bool found = !text.empty() && text[0] == prefix[0] && text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

// A quotient of two exact doubles is rounded correctly, and these are exact.
constexpr double kPowers[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                              1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

// Reads what nearly all cells of numbers are: any minus, and a few digits with any point among
// them. Returns false for everything else, which NumberScanner then judges.
bool ReadShortNumber(std::string_view text, CellValue& to) {
  const bool negative = !text.empty() && text[0] == '-';
  text.remove_prefix(negative);
  if (text.empty() || text.size() >= std::size(kPowers)) return false;
  uint64_t digits = 0;
  size_t at = 0;
  const auto take_digits = [&] {
    for (; at < text.size() && IsDigit(text[at]); ++at) digits = digits * 10 + (text[at] - '0');
  };
  take_digits();
  if (at == 0 || (at > 1 && text[0] == '0')) return false;
  const uint64_t whole = digits;
  const bool has_point = at < text.size() && text[at] == '.';
  const size_t fraction_begin = at += has_point;
  take_digits();
  if (at != text.size()) return false;
  const double scale = kPowers[at - fraction_begin];
  const double size = static_cast<double>(static_cast<int64_t>(digits)) / scale;
  to.type = has_point ? CellType::kDecimal : CellType::kInteger;
  to.number.value = std::copysign(size, -static_cast<int>(negative));
  to.number.whole = digits == whole * static_cast<int64_t>(scale);
  to.number.magnitude = whole;
  return true;
}

// A parser of one number, from after its sign.
class NumberScanner {
 public:
  NumberScanner(std::string_view text, NumberStyle style)
      : text_(text), rest_(text), style_(style) {}

  // Leaves `to` as it is unless all of the text is a number.
  void Scan(CellValue& to) {
    size_t whole_digits = TakeDigits();
    const bool padded = whole_digits > 1 && text_[0] == '0';
    if (style_ != NumberStyle::kPlain && whole_digits >= 1 && whole_digits <= 3 &&
        text_[0] != '0') {
      for (; TakeGroupMark(); whole_digits += 3) {
        if (TakeDigits() != 3) return;
      }
    }
    const uint64_t whole = digits_;
    const bool whole_is_exact = !overflow_;
    const bool has_point = rest_.starts_with(point());
    rest_.remove_prefix(has_point);
    const std::string_view after_point = rest_;
    const std::string_view fraction = after_point.substr(0, has_point ? TakeDigits() : 0);
    const std::string_view exponent = rest_;
    if (whole_digits + fraction.size() == 0 || !IsExponentOrNothing(exponent)) return;

    const bool is_short = exponent.empty() && whole_digits + fraction.size() < std::size(kPowers);
    ArrayNumber& number = to.number;
    number.value =
        is_short ? static_cast<double>(digits_) / kPowers[fraction.size()] : ParseLong(exponent);
    if (exponent.empty()) {
      number.whole = whole_is_exact && fraction.find_first_not_of('0') == std::string_view::npos;
      number.magnitude = whole;
    } else if (number.value < 0x1p63 && number.value == std::floor(number.value)) {
      number.whole = true;
      number.magnitude = static_cast<uint64_t>(number.value);
    }
    to.type = has_point || !exponent.empty() ? CellType::kDecimal
              : padded                       ? CellType::kIdentifier
                                             : CellType::kInteger;
  }

 private:
  char point() const { return style_ == NumberStyle::kComma ? ',' : '.'; }

  size_t TakeDigits() {
    size_t count = 0;
    for (; count < rest_.size() && IsDigit(rest_[count]); ++count) {
      overflow_ |= __builtin_mul_overflow(digits_, 10, &digits_);
      overflow_ |= __builtin_add_overflow(digits_, rest_[count] - '0', &digits_);
    }
    rest_.remove_prefix(count);
    return count;
  }

  bool TakeGroupMark() {
    if (style_ == NumberStyle::kPoint) return TakePrefix(rest_, ",");
    return TakePrefix(rest_, ".") || TakePrefix(rest_, " ") || TakePrefix(rest_, "\u00a0") ||
           TakePrefix(rest_, "\u202f");
  }

  static bool IsExponentOrNothing(std::string_view text) {
    if (text.empty()) return true;
    if (!TakePrefix(text, "e") && !TakePrefix(text, "E")) return false;
    if (!TakePrefix(text, "-")) TakePrefix(text, "+");
    return !text.empty() && text.size() <= 3 && std::ranges::all_of(text, IsDigit);
  }

  // A number that is too large for a double becomes the largest one, and not an infinity.
  double ParseLong(std::string_view exponent) const {
    std::string plain;
    for (const char c : text_.substr(0, text_.size() - exponent.size())) {
      if (IsDigit(c) || c == point()) plain += IsDigit(c) ? c : '.';
    }
    plain += exponent;
    double value = 0;
    absl::from_chars(plain.data(), plain.data() + plain.size(), value);
    return std::min(value, std::numeric_limits<double>::max());
  }

  std::string_view text_;
  std::string_view rest_;
  NumberStyle style_;
  uint64_t digits_ = 0;
  bool overflow_ = false;
};

bool IsWord(std::string_view text, std::string_view word) {
  return text.size() == word.size() &&
         absl::EqualsIgnoreCase({text.data(), text.size()}, {word.data(), word.size()});
}

CellValue ReadWord(std::string_view word, bool has_sign) {
  using Limits = std::numeric_limits<double>;
  if (IsWord(word, "nan")) return {CellType::kNan, {Limits::quiet_NaN()}};
  if (IsWord(word, "inf") || IsWord(word, "infinity"))
    return {CellType::kDecimal, {Limits::infinity()}};
  if (word.empty()) return {CellType::kMissing};
  if (has_sign) return {};
  if (IsWord(word, "true")) return {CellType::kBool, {1, true, 1}};
  if (IsWord(word, "false")) return {CellType::kBool, {0, true, 0}};
  static constexpr std::string_view kMarks[] = {"na",   "n/a",  "#n/a", "<na>",
                                                "null", "none", "\\n",  "?"};
  for (const std::string_view mark : kMarks) {
    if (IsWord(word, mark)) return {CellType::kMissing};
  }
  return {};
}

[[gnu::noinline]] CellValue ReadAnyCell(std::string_view text, NumberStyle style) {
  constexpr size_t kPhoneDigits = 9;
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  const bool negative = TakePrefix(text, "-") || TakePrefix(text, "\u2212");
  const bool plus = !negative && TakePrefix(text, "+");
  CellValue value;
  if (!text.empty() && (IsDigit(text[0]) || text[0] == '.' || text[0] == ',')) {
    NumberScanner(text, style).Scan(value);
  } else {
    value = ReadWord(text, negative || plus);
  }
  if (negative) value.number.value = -value.number.value;
  if (value.type == CellType::kInteger &&
      (!value.AsInt64() || (plus && text.size() >= kPhoneDigits)))
    value.type = CellType::kIdentifier;
  return value;
}

}  // namespace

CellValue ReadCell(std::string_view text, NumberStyle style) {
  CellValue value;
  if (style == NumberStyle::kComma || !ReadShortNumber(text, value))
    value = ReadAnyCell(text, style);
  return value;
}

bool ResemblesNumber(std::string_view text) {
  constexpr size_t kLongestUnit = 6;
  const size_t first = text.find_first_of("0123456789");
  const size_t last = text.find_last_of("0123456789");
  if (first > 4 || text.size() - last - 1 > kLongestUnit ||
      std::ranges::any_of(text.substr(0, first), absl::ascii_isalpha))
    return false;
  const std::string_view digits = text.substr(first, last + 1 - first);
  return ReadCell(digits, NumberStyle::kPoint).is_number() ||
         ReadCell(digits, NumberStyle::kComma).is_number();
}

std::optional<int64_t> ReadTime(std::string_view text, const CellValue& value) {
  if (value.is_number()) {
    const double size = std::abs(value.number.value);
    // Any other number is more likely a spreadsheet's count of days, or a date like 202603011405.
    if (size >= 3e8 && size < 1e10) return std::llround(value.number.value * 1000);
    if (size >= 3e11 && size < 1e13) return std::llround(value.number.value);
    return std::nullopt;
  }
  // Other orders of the year, month and day are ambiguous.
  constexpr size_t kDateBytes = 10;
  if (text.size() < kDateBytes || (text[4] != '-' && text[4] != '/') || text[7] != text[4])
    return std::nullopt;
  std::string usual(text.substr(0, text.ends_with(" UTC") ? text.size() - 4 : text.size()));
  if (usual.size() < kDateBytes) return std::nullopt;
  usual[4] = usual[7] = '-';
  if (usual.size() > kDateBytes && usual[kDateBytes] == 'T') usual[kDateBytes] = ' ';
  for (const char* format : {"%Y-%m-%d %H:%M:%E*S", "%Y-%m-%d %H:%M:%E*S %Ez", "%Y-%m-%d",
                             "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M %Ez"}) {
    if (absl::Time time; absl::ParseTime(format, usual, &time, nullptr))
      return absl::ToUnixMillis(time);
  }
  return std::nullopt;
}

}  // namespace exampled
