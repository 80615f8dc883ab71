// What the store needs of the SQLite that the program has loaded. Distributions compile it in many
// ways, and it may be older than the one that we were built with.
#pragma once

#include <string>
#include <vector>

#include "base/status.h"

namespace exampled::storage {

// A build of SQLite.
struct SqliteLibrary {
  // 3.37.2 is 3037002.
  int version = 0;
  // Its compile-time options, as PRAGMA compile_options lists them.
  std::vector<std::string> options;
};

SqliteLibrary LoadedSqliteLibrary();

// Fails if the store's promises would not hold on this library, and names what it lacks.
Status CheckSqliteLibrary(const SqliteLibrary& library);

}  // namespace exampled::storage
