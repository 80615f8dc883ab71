// Functions that serialize features as protobuf does.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/wire_format.h"
#include "formats/example/feature_view.h"

namespace exampled {

// These append the start of a Feature, of an entry of the Features map, or of a step of a
// FeatureList. The values must follow, in `run_bytes` bytes: numbers packed, or each string as a
// field with the number 1. A feature with no kind has no values.
void AppendFeatureStart(FeatureKind kind, size_t run_bytes, std::string& to);
void AppendEntryStart(std::string_view key, FeatureKind kind, size_t run_bytes, std::string& to);
void AppendStepStart(FeatureKind kind, size_t run_bytes, std::string& to);

// Appends an entry of the Features or the FeatureLists map, whose value is serialized already.
void AppendMapEntry(std::string_view key, std::string_view value, std::string& to);

}  // namespace exampled
