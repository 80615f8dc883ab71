// A record: a training example and its resumption token.
#pragma once

#include <optional>
#include <string_view>

namespace exampled {

// A view of a record. It owns no bytes: the function that gives you one says how long they last.
struct RecordView {
  // A serialized tensorflow.Example. It is absent in a marker, which is a record with only a token.
  // A record that a read delivers always has one.
  std::optional<std::string_view> example = {};
  // The token that resumes a read right after this record, or "" if there is none. A record that a
  // read delivers always has one.
  std::string_view token = {};
  // The token that the producer gave, if the read delivers one that the daemon minted in its place.
  std::string_view producer_token = {};
};

}  // namespace exampled
