// One feature's values as JSON, in both directions.
#pragma once

#include <string>

#include "formats/feature_view.h"
#include "formats/json.h"
#include "formats/json_writer.h"
#include "proto/status.h"

namespace exampled {

// A list, wrapped like {"float":[...]} only where a bare list would lose the kind.
void WriteFeatureJson(const FeatureView& feature, JsonWriter& json);

// Whether this is an object of further features, and not a form like {"b64":"..."}.
bool IsNestedObject(const JsonValue& value);

// The errors below follow a subject, as in `feature "x" ` + message, and never quote a value.

// The bytes of a string or of {"b64":"..."}.
StatusOr<std::string> BytesFromJson(const JsonValue& value);

// A serialized Feature from a bare value, a list or a wrapped list; `[]` and null have no kind.
// Numbers are floats if any has a point or an exponent, or if `as_floats` and they are not wrapped.
StatusOr<std::string> FeatureFromJson(const JsonValue& value, bool as_floats);

}  // namespace exampled
