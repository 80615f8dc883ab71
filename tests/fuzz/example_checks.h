// What several targets check about a valid example. Protobuf's parser is the judge.
#pragma once

#include <span>
#include <string>

#include <exampled/record_view.h>

#include "exampled/proto/example.pb.h"
#include "formats/tensor/schema.h"

namespace exampled::fuzz {

tf::Example ParsedExample(std::string_view example);

// The same for features with the same values, a NaN being equal to itself.
std::string Canonical(tf::Feature feature);

// The record comes back from its JSON with the same token, features and feature lists.
void CheckJsonRoundTrip(const RecordView& record);

// A batch has exactly the values of those examples that fit, and the checker agrees on which.
void CheckTensors(const Schema& schema, std::span<const std::string> examples);

}  // namespace exampled::fuzz
