#pragma once

#include <string_view>

#include <absl/functional/function_ref.h>

#include "base/status.h"

namespace exampled::storage {

// A function that decides whether an example may be stored. An error's message continues a sentence
// that starts with the record's name, as in "is 61,440 bytes; the limit is 51,200".
using ExampleCheck = absl::FunctionRef<Status(std::string_view example)>;

}  // namespace exampled::storage
