#include "formats/example/feature_encoding.h"

namespace exampled {
namespace {

// Numbers go in one packed field, which an empty list omits.
bool IsPacked(FeatureKind kind, size_t run_bytes) {
  return kind != FeatureKind::kBytes && run_bytes != 0;
}

size_t ListBytes(FeatureKind kind, size_t run_bytes) {
  return IsPacked(kind, run_bytes) ? FieldSize(run_bytes) : run_bytes;
}

size_t FeatureBytes(FeatureKind kind, size_t run_bytes) {
  return kind == FeatureKind::kNone ? 0 : FieldSize(ListBytes(kind, run_bytes));
}

void AppendEntryKey(std::string_view key, size_t value_bytes, std::string& to) {
  AppendFieldHeader(1, FieldSize(key.size()) + FieldSize(value_bytes), to);
  AppendField(1, key, to);
  AppendFieldHeader(2, value_bytes, to);
}

}  // namespace

void AppendFeatureStart(FeatureKind kind, size_t run_bytes, std::string& to) {
  if (kind == FeatureKind::kNone) return;
  AppendFieldHeader(static_cast<uint32_t>(kind), ListBytes(kind, run_bytes), to);
  if (IsPacked(kind, run_bytes)) AppendFieldHeader(1, run_bytes, to);
}

void AppendEntryStart(std::string_view key, FeatureKind kind, size_t run_bytes, std::string& to) {
  AppendEntryKey(key, FeatureBytes(kind, run_bytes), to);
  AppendFeatureStart(kind, run_bytes, to);
}

void AppendStepStart(FeatureKind kind, size_t run_bytes, std::string& to) {
  AppendFieldHeader(1, FeatureBytes(kind, run_bytes), to);
  AppendFeatureStart(kind, run_bytes, to);
}

void AppendMapEntry(std::string_view key, std::string_view value, std::string& to) {
  AppendEntryKey(key, value.size(), to);
  to += value;
}

}  // namespace exampled
