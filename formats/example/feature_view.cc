#include "formats/example/feature_view.h"

#include <array>
#include <cmath>
#include <limits>

namespace exampled {
namespace {

// Each varint has one byte whose high bit is clear.
size_t CountVarints(std::string_view run) {
  constexpr uint64_t kLowBits = 0x0101010101010101;
  size_t count = 0;
  for (; run.size() >= 8; run.remove_prefix(8)) {
    count += ((~Load<uint64_t>(run.data()) >> 7 & kLowBits) * kLowBits) >> 56;
  }
  for (const char byte : run) count += static_cast<int8_t>(byte) >= 0;
  return count;
}

}  // namespace

std::string_view KindName(FeatureKind kind) {
  constexpr std::array<std::string_view, 4> kNames = {"none", "bytes", "float", "int64"};
  return kNames[static_cast<size_t>(kind)];
}

bool IsSpoiledByFloat32(double value) {
  const double size = std::abs(value);
  if (size > std::numeric_limits<float>::max())
    return std::isfinite(value) && size >= 0x1.ffffffp127;
  return size > 0x1p24 && size < 0x1p63 && static_cast<float>(value) != value;
}

size_t FeatureView::size() const {
  size_t count = 0;
  ForEachRun([&](std::string_view run) {
    count += kind_ == FeatureKind::kBytes   ? 1
             : kind_ == FeatureKind::kFloat ? run.size() / sizeof(float)
                                            : CountVarints(run);
  });
  return count;
}

FeatureView FeatureView::WithoutFirstList() const {
  FeatureView rest(rest_of_feature_);
  rest.rest_of_entry_ = rest_of_entry_;
  for (FieldReader field(rest_of_entry_); rest.kind_ == FeatureKind::kNone && field.Next();) {
    if (field.tag() == Tag(2)) rest.Merge(field.bytes(), field.rest());
  }
  return rest.kind_ == FeatureKind::kNone ? FeatureView() : rest;
}

}  // namespace exampled
