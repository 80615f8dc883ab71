#include "storage/sqlite/library.h"

#include <algorithm>

#include "tests/support/test.h"

namespace exampled::storage {

TEST_CASE("A SQLite that is too old or was compiled without what the store needs is refused") {
  SqliteLibrary library = LoadedSqliteLibrary();
  REQUIRE_OK(CheckSqliteLibrary(library));
  CHECK(std::ranges::any_of(library.options, [](const std::string& option) {
    return option.starts_with("THREADSAFE=");
  }));
  CHECK_ERROR(CheckSqliteLibrary({.version = 3'034'001}), kFailedPrecondition, "is 3.34.1");
  const std::string option = GENERATE("NO_SYNC", "OMIT_WAL", "THREADSAFE=0", "TEMP_STORE=0");
  library.options.push_back(option);
  CHECK_ERROR(CheckSqliteLibrary(library), kFailedPrecondition, "SQLITE_" + option);
}

}  // namespace exampled::storage
