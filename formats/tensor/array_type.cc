#include "formats/tensor/array_type.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "base/bytes.h"
#include "exampled/proto/tensor.pb.h"
#include "formats/tensor/tensor_types.h"

namespace exampled {
namespace {

enum class ElementClass : uint8_t { kBool, kSigned, kUnsigned, kFloat, kComplex };

struct ElementType {
  int dtype = 0;
  ElementClass of = ElementClass::kBool;
  size_t bytes = 0;
};

ElementType ElementTypeOf(int dtype) {
  using enum ElementClass;
  static constexpr ElementType kTypes[] = {
      {tf::DT_BOOL, kBool, 1},         {tf::DT_INT8, kSigned, 1},
      {tf::DT_INT16, kSigned, 2},      {tf::DT_INT32, kSigned, 4},
      {tf::DT_INT64, kSigned, 8},      {tf::DT_UINT8, kUnsigned, 1},
      {tf::DT_UINT16, kUnsigned, 2},   {tf::DT_UINT32, kUnsigned, 4},
      {tf::DT_UINT64, kUnsigned, 8},   {tf::DT_HALF, kFloat, 2},
      {tf::DT_FLOAT, kFloat, 4},       {tf::DT_DOUBLE, kFloat, 8},
      {tf::DT_COMPLEX64, kComplex, 8}, {tf::DT_COMPLEX128, kComplex, 16}};
  const auto* const found = std::ranges::find(kTypes, dtype, &ElementType::dtype);
  return found == std::end(kTypes) ? ElementType() : *found;
}

void WriteFloatElement(std::string_view bytes, JsonWriter& json) {
  if (bytes.size() == 2) json.Float(HalfToFloat(Load<uint16_t>(bytes.data())));
  if (bytes.size() == 4) json.Float(Load<float>(bytes.data()));
  if (bytes.size() == 8) json.Double(Load<double>(bytes.data()));
}

// The number must be within the range of float16, or not be finite.
uint16_t HalfBits(double value) {
  const int sign = std::signbit(value) ? 0x8000 : 0;
  if (!std::isfinite(value)) return sign | (std::isnan(value) ? 0x7e00 : 0x7c00);
  const int exponent = std::max(std::ilogb(value), -14);
  // The significand's leading bit, and any carry from rounding, add to the exponent's field.
  const auto significand =
      static_cast<int>(std::nearbyint(std::ldexp(std::abs(value), 10 - exponent)));
  return sign | (((exponent + 14) << 10) + significand);
}

bool AppendFloatElement(double value, size_t bytes, std::string& to) {
  // From these sizes on, rounding gives infinity.
  const double limit = bytes == 2 ? 65520 : 0x1.ffffffp127;
  if (bytes < 8 && std::isfinite(value) && std::abs(value) >= limit) return false;
  if (bytes == 2) AppendFixed(HalfBits(value), to);
  if (bytes == 4) AppendFixed(static_cast<float>(value), to);
  if (bytes == 8) AppendFixed(value, to);
  return true;
}

}  // namespace

size_t ElementBytes(int dtype) { return ElementTypeOf(dtype).bytes; }

size_t ArrayType::bytes() const { return ElementCount(shape) * ElementBytes(dtype); }

bool ArrayType::Fits(std::string_view content) const {
  return content.size() == bytes() &&
         (dtype != tf::DT_BOOL ||
          std::ranges::all_of(content, [](uint8_t byte) { return byte <= 1; }));
}

std::string ArrayType::Text() const { return PythonDTypeName(dtype) + ShapeText(shape); }

void WriteElements(int dtype, std::string_view elements, JsonWriter& json) {
  const ElementType type = ElementTypeOf(dtype);
  for (; type.bytes != 0 && elements.size() >= type.bytes; elements.remove_prefix(type.bytes)) {
    const std::string_view element = elements.substr(0, type.bytes);
    uint64_t bits = 0;
    element.copy(reinterpret_cast<char*>(&bits), sizeof bits);
    switch (type.of) {
      case ElementClass::kBool:
        json.Bool(bits != 0);
        break;
      case ElementClass::kSigned:
        json.Int(static_cast<int64_t>(bits << (64 - 8 * type.bytes)) >> (64 - 8 * type.bytes));
        break;
      case ElementClass::kUnsigned:
        json.Uint(bits);
        break;
      case ElementClass::kFloat:
        WriteFloatElement(element, json);
        break;
      case ElementClass::kComplex:
        WriteFloatElement(element.substr(0, type.bytes / 2), json.BeginArray());
        WriteFloatElement(element.substr(type.bytes / 2), json);
        json.EndArray();
        break;
    }
  }
}

bool AppendElement(int dtype, const ArrayNumber& number, std::string& to) {
  const ElementType type = ElementTypeOf(dtype);
  if (type.of == ElementClass::kFloat) return AppendFloatElement(number.value, type.bytes, to);
  if (type.of == ElementClass::kComplex) {
    return AppendFloatElement(number.value, type.bytes / 2, to) &&
           AppendFloatElement(0, type.bytes / 2, to);
  }
  const bool negative = number.value < 0;
  const bool is_signed = type.of == ElementClass::kSigned;
  const uint64_t most =
      type.of == ElementClass::kBool ? 1 : UINT64_MAX >> (64 - 8 * type.bytes + is_signed);
  if (!number.whole || (negative && !is_signed) || number.magnitude - negative > most) return false;
  const uint64_t bits = negative ? -number.magnitude : number.magnitude;
  to.append(reinterpret_cast<const char*>(&bits), type.bytes);
  return true;
}

float HalfToFloat(uint16_t bits) {
  using Limits = std::numeric_limits<float>;
  const int exponent = bits >> 10 & 0x1f;
  const int fraction = bits & 0x3ff;
  const float size = exponent == 0x1f ? (fraction == 0 ? Limits::infinity() : Limits::quiet_NaN())
                     : exponent == 0
                         ? std::ldexp(static_cast<float>(fraction), -24)
                         : std::ldexp(static_cast<float>(fraction | 0x400), exponent - 25);
  return (bits & 0x8000) != 0 ? -size : size;
}

}  // namespace exampled
