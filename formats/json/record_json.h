// Conversion of a record to and from JSON:
//
//   {"token":"t1","features":{"label":[3],"raw":[{"b64":"/wA="}],"x":{"float":["NaN"]}}}
//
// The object may also have "producer_token", a SequenceExample's "feature_lists", and
// "unknown_fields" for the example's other top-level fields. An example that protobuf serialized
// survives a round trip byte for byte, except for an empty `features` field, unknown fields below
// the top level, and the sign and payload of a NaN.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include <exampled/record_view.h>

#include "base/status.h"
#include "formats/json/json.h"

namespace exampled {

// Appends one object, with no line break. The example, if there is one, must be valid.
void AppendRecordJson(const RecordView& record, std::string& to);

struct RecordJsonOptions {
  // The top-level member that holds the token. It is not also a feature.
  std::string token_field = "token";
  // In these features whole numbers are read as floats, since JavaScript and others write 1.0 as 1.
  std::set<std::string, std::less<>> float_features;
  // This is called with the key of a feature that has a number which IsSpoiledByFloat32.
  std::function<void(std::string_view key)> on_spoiled;
  // If this is set, each feature is first offered to it. It returns true if it has appended that
  // feature to the serialized features or feature lists.
  std::function<StatusOr<bool>(const std::string& key, const JsonValue& value,
                               std::string& features, std::string& feature_lists)>
      encode_specially;
};

// A record that was read from JSON, and owns its bytes.
struct ParsedRecord {
  std::optional<std::string> example;  // A marker is a record with a token and no example.
  std::string token;                   // This is empty if the record has no token.

  RecordView view() const { return {.example = example, .token = token}; }
};

// Returns the token of a record's object, or "" if it has none.
StatusOr<std::string> TokenOfJson(const JsonValue& json, std::string_view token_field);

// Parses what AppendRecordJson writes. It also accepts a flat object of features, single values in
// place of lists, booleans, null for an absent feature, and nested objects, which make keys like
// "a/b". An object with only a token is a marker. Errors name the feature. The caller must check
// the size limits on examples and tokens.
StatusOr<ParsedRecord> RecordFromJson(const JsonValue& json, const RecordJsonOptions& options = {});

}  // namespace exampled
