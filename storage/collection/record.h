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
  // Set if it fails its checksum, in which case its bytes mean nothing. Only removal is shown such
  // records; a read fails instead.
  bool damaged = false;
};

// Returns whether to go on to the next record.
using RecordVisitor = absl::FunctionRef<bool(const Record&)>;

}  // namespace exampled::storage
