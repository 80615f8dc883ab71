// A record as JSON, in both directions:
//
//   {"token":"t1","features":{"label":[3],"raw":[{"b64":"/wA="}],"x":{"float":["NaN"]}}}
//
// Beside these may stand "producer_token", a SequenceExample's "feature_lists", and any other
// top-level fields of the example as "unknown_fields". An example that protobuf serialized comes
// back byte for byte, but for an empty `features` field, unknown fields below the top level, and
// the sign and payload of a NaN.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include <exampled/record_view.h>

#include "formats/json.h"
#include "proto/status.h"

namespace exampled {

// Appends one object, with no line break. The example, if there is one, must be valid.
void AppendRecordJson(const RecordView& record, std::string& to);

struct RecordJsonOptions {
  // The top-level member that holds the token. It is not also a feature.
  std::string token_field = "token";
  // Features whose whole numbers are floats, since JavaScript and others write 1.0 as 1.
  std::set<std::string, std::less<>> float_features;
};

struct ParsedRecord {
  std::optional<std::string> example;  // Absent in a marker.
  std::string token;                   // Empty if absent.

  RecordView view() const { return {.example = example, .token = token}; }
};

// Takes what AppendRecordJson writes, and also bare values, booleans, null for an absent feature,
// nested objects as "a/b", and a flat object of features. An object with only a token is a marker.
// Errors name the feature. The limits on examples and tokens are the caller's to check.
StatusOr<ParsedRecord> RecordFromJson(const JsonValue& json, const RecordJsonOptions& options = {});

}  // namespace exampled
