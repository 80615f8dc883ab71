#pragma once

#include <optional>
#include <string_view>

namespace exampled {

// A record whose bytes belong to someone else, who says how long they last.
struct RecordView {
  // A serialized tensorflow.Example. Absent in a marker; present in every delivered record.
  std::optional<std::string_view> example = {};
  // Resumes right after this record. Empty if absent; never empty in a delivered record.
  std::string_view token = {};
  // The token that the producer gave, where a read delivers a minted one in its place.
  std::string_view producer_token = {};
};

}  // namespace exampled
