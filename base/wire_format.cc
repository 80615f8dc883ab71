#include "base/wire_format.h"

namespace exampled {
namespace {

// Tags and lengths are varints of at most five bytes. A tag's bits past 32 are dropped.
constexpr size_t kLongestPrefix = 5;

bool TakeTag(std::string_view& from, uint32_t& tag) {
  uint64_t wide = 0;
  if (!TakeVarint(from, wide, kLongestPrefix)) return false;
  tag = static_cast<uint32_t>(wide);
  return tag >> 3 != 0;
}

}  // namespace

FieldReader::Field FieldReader::Decode(std::string_view from, int depth) {
  const size_t before = from.size();
  Field field;
  if (TakeTag(from, field.tag) && TakeValue(from, field.tag, depth, field.bytes)) {
    field.size = before - from.size();
  }
  return field;
}

bool FieldReader::TakeValue(std::string_view& from, uint32_t tag, int depth,
                            std::string_view& value) {
  const std::string_view start = from;
  uint64_t number = 0;
  switch (static_cast<WireType>(tag & 7)) {
    case WireType::kBytes:
      return TakeVarint(from, number, kLongestPrefix) && TakeBytes(from, number, value);
    case WireType::kFixed32:
      return TakeBytes(from, 4, value);
    case WireType::kFixed64:
      return TakeBytes(from, 8, value);
    case WireType::kVarint:
      if (!TakeVarint(from, number)) return false;
      value = {start.data(), from.data()};
      return true;
    case WireType::kStartGroup:
      for (uint32_t inner = 0; depth < kMaxDepth && TakeTag(from, inner);) {
        if (inner == Tag(tag >> 3, WireType::kEndGroup)) {
          value = {start.data(), from.data()};
          return true;
        }
        if (!TakeValue(from, inner, depth + 1, value)) return false;
      }
      return false;
    default:
      return false;
  }
}

}  // namespace exampled
