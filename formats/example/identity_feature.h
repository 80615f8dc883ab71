// TFRecord and CSV have no place for a token, so an export with an origin gives each example a
// feature that holds its identity. An import takes that feature off again.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <exampled/record_view.h>

namespace exampled {

// The feature's key, which is also the name of the column with the tokens in any table.
inline constexpr std::string_view kIdentityKey = "_token";

// The most bytes that the feature adds to an example.
inline constexpr size_t kMaxIdentityFeatureBytes = 256;

// Returns the example with the feature in a second Features message at its end. Protobuf and
// TensorFlow merge the two, and the bytes before it stay as they were.
std::string WithIdentityFeature(std::string_view example, std::string_view identity);

// Undoes WithIdentityFeature, and makes the identity the record's token. Any other example stays
// whole, and gets no token.
RecordView WithoutIdentityFeature(std::string_view example);

}  // namespace exampled
