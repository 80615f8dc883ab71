// Typed arrays, which an example holds as one byte string of little-endian elements.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/json/json_writer.h"

namespace exampled {

// Returns the size of an element of this tensorflow.DataType, or 0 if an array cannot have it.
size_t ElementBytes(int dtype);

struct ArrayType {
  size_t bytes() const;
  // Returns whether the string has the array's size, and only 0 and 1 if its elements are booleans.
  bool Fits(std::string_view content) const;
  // Returns text like "uint8[4, 84, 84]".
  std::string Text() const;

  int dtype = 0;
  std::vector<int64_t> shape;
};

// Writes each element as a JSON value. A complex number becomes a list of its two parts.
void WriteElements(int dtype, std::string_view elements, JsonWriter& json);

// A number to store in an array. A whole one has its exact size too.
struct ArrayNumber {
  double value = 0;
  bool whole = false;
  uint64_t magnitude = 0;
};

// Appends one element. Returns false if the number is out of the dtype's range, or if the dtype is
// for whole numbers and this is none. A dtype for floats rounds.
bool AppendElement(int dtype, const ArrayNumber& number, std::string& to);

float HalfToFloat(uint16_t bits);

}  // namespace exampled
