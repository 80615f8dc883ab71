// The cells of a table, and what their text means.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "formats/tensor/array_type.h"

namespace exampled {

// How numbers are written.
enum class NumberStyle : uint8_t {
  kPlain,  // 1234.5
  kPoint,  // 1234.5 or 1,234.5
  kComma,  // 1234,5 or 1.234,5 or 1 234,5
};

// One cell of a CSV file, or one value of a JSON document that is no list or object.
struct Cell {
  enum class Form : uint8_t {
    kNull,    // An empty cell, or JSON's null.
    kBare,    // Any other cell, or a JSON number or boolean.
    kString,  // JSON's text, which is no number however it looks.
    kBinary,  // Bytes that JSON had as base64.
  };

  std::string_view text;
  Form form = Form::kNull;
  NumberStyle style = NumberStyle::kPlain;
};

// What a cell's text would mean in a column of numbers.
struct CellValue {
  enum class Type : uint8_t {
    kText,
    kMissing,  // Nothing, or a mark such as NA.
    kNan,
    kBool,
    kInteger,
    // Digits that an int64 would not give back: with a leading zero, too many, or a phone number.
    kIdentifier,
    kDecimal,  // A number with a point or an exponent, or an infinity.
  };

  bool is_number() const { return type >= Type::kBool; }
  // Returns nothing unless it is a whole number within range.
  std::optional<int64_t> AsInt64() const {
    const bool negative = number.value < 0;
    if (!number.whole || number.magnitude - negative > INT64_MAX) return std::nullopt;
    return static_cast<int64_t>(negative ? -number.magnitude : number.magnitude);
  }

  Type type = Type::kText;
  ArrayNumber number;
};

CellValue ReadCell(std::string_view text, NumberStyle style);

// Returns whether the text is a number with something around it, as in "12 kg", "$5" or "(3.5)", or
// one in another style.
bool ResemblesNumber(std::string_view text);

// Returns the Unix milliseconds of a date or time in ISO 8601, which is in UTC unless it has a
// zone. A number is taken as Unix seconds or milliseconds if that gives a year from 1980 to 2285.
std::optional<int64_t> ReadTime(std::string_view text, const CellValue& value);

}  // namespace exampled
