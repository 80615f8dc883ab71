// Conversion of one feature's values to and from JSON.
#pragma once

#include <string>

#include "base/status.h"
#include "formats/example/feature_view.h"
#include "formats/json/json.h"
#include "formats/json/json_writer.h"

namespace exampled {

// Writes the values as a list. It is wrapped, as in {"float":[...]}, only if the kind could not
// otherwise be told from it.
void WriteFeatureJson(const FeatureView& feature, JsonWriter& json);

// Returns whether this is an object of more features, and not a single value like {"b64":"..."}.
bool IsNestedObject(const JsonValue& value);

// The error messages below have no subject: the caller puts one such as `feature "x"` in front.
// They never quote a value.

// Returns the bytes of a string, or the decoded bytes of {"b64":"..."}.
StatusOr<std::string> BytesFromJson(const JsonValue& value);

// Makes a serialized Feature from a single value, a list or a wrapped list. `[]` and null make a
// feature with no kind. Numbers that are not wrapped become floats if `as_floats` is set, or if any
// of them has a point or an exponent.
StatusOr<std::string> FeatureFromJson(const JsonValue& value, bool as_floats);

}  // namespace exampled
