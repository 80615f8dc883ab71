#pragma once

#include <cstdint>

namespace exampled::storage {

// How many collections and records a store has, or how a transaction changes those numbers.
struct Totals {
  int64_t collections = 0;
  int64_t records = 0;
};

}  // namespace exampled::storage
