#pragma once

#include <cstdint>
#include <string_view>

#include <absl/functional/function_ref.h>

namespace exampled::storage {

// A view of a stored record. Its bytes are valid only during the call that it is passed to.
struct Record {
  uint64_t position = 0;
  std::string_view example;
  std::string_view producer_token;
  // Set if the record fails its checksum, in which case its bytes mean nothing. Only removal sees
  // such records; a read fails instead.
  bool damaged = false;
  // Set by a plain scan if the record has replaced another. See replacements.h.
  bool replacement = false;
};

// A function that is called with each record, and returns whether to go on to the next.
using RecordVisitor = absl::FunctionRef<bool(const Record&)>;

}  // namespace exampled::storage
