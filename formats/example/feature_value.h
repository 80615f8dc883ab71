// A feature's value as a whole, by which records are grouped. It is the feature in protobuf's usual
// encoding, so two are equal exactly if they have the same kind and the same list.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace exampled {

// Replaces `value` with that of a feature in a valid example. Returns false if it has no such key.
bool FindFeatureValue(std::string_view example, std::string_view key, std::string& value);

// Returns the values that a user may mean by this text: a string, and any number that it spells.
std::vector<std::string> FeatureValuesNamed(std::string_view text);

// Returns an example that has only this feature.
std::string ExampleOfValue(std::string_view key, std::string_view value);

}  // namespace exampled
