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

// Returns the kind that an object like {"float":[...]} names, or kNone for any other value.
FeatureKind WrappedKind(const JsonValue& value);

// The error messages below have no subject: the caller puts one such as `feature "x"` in front.
// They never quote a value.

// Returns the bytes of a string, or the decoded bytes of {"b64":"..."}.
StatusOr<std::string> BytesFromJson(const JsonValue& value);

// How one feature's numbers are read, and what became of them.
struct FloatReading {
  // Numbers that are not wrapped become floats if this is set, or if any of them has a point or an
  // exponent.
  bool as_floats = false;
  // Whether the numbers may be floats that WriteFeatureJson has written with few digits.
  bool may_be_shortened = false;
  // This is set if a number IsSpoiledByFloat32.
  bool spoiled = false;
};

// Makes a serialized Feature from a single value, a list or a wrapped list. `[]` and null make a
// feature with no kind.
StatusOr<std::string> FeatureFromJson(const JsonValue& value, FloatReading& floats);

}  // namespace exampled
