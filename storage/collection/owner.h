#pragma once

#include <cstdint>

namespace exampled::storage {

// The id of the user whom a source or a cursor belongs to.
using Owner = int64_t;

}  // namespace exampled::storage
