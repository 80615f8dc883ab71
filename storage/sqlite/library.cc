#include "storage/sqlite/library.h"

#include <algorithm>
#include <string_view>

#include <sqlite3.h>

namespace exampled::storage {
namespace {

constexpr int kOldestVersion = 3'037'000;

// A compile-time option that the store cannot work with. Some would fail only at the first erasure
// or power cut, or not say so at all.
struct HarmfulOption {
  std::string_view name;
  std::string_view effect;
};
constexpr HarmfulOption kHarmfulOptions[] = {
    {"THREADSAFE=0", "cannot be used from several threads"},
    {"NO_SYNC", "never syncs"},
    {"TEMP_STORE=0", "writes temporary files, which erasure would not reach"},
    {"OMIT_WAL", "has no write-ahead log"},
    {"OMIT_AUTOVACUUM", "cannot shrink a file"},
    {"OMIT_PRAGMA", "cannot be configured"},
    {"OMIT_PAGER_PRAGMAS", "cannot be configured"},
    {"OMIT_FLAG_PRAGMAS", "cannot be configured"},
    {"OMIT_SCHEMA_VERSION_PRAGMAS", "cannot tell a store from another database"},
    {"OMIT_INTEGRITY_CHECK", "cannot check a store"},
    {"OMIT_VIRTUALTABLE", "cannot check a store"},
    {"OMIT_AUTOINCREMENT", "lacks SQL that the store uses"},
    {"OMIT_COMPOUND_SELECT", "lacks SQL that the store uses"},
    {"OMIT_CTE", "lacks SQL that the store uses"},
    {"OMIT_SUBQUERY", "lacks SQL that the store uses"},
    {"OMIT_UPSERT", "lacks SQL that the store uses"},
};

}  // namespace

SqliteLibrary LoadedSqliteLibrary() {
  SqliteLibrary library{.version = sqlite3_libversion_number()};
  for (int i = 0; const char* const option = sqlite3_compileoption_get(i); ++i)
    library.options.emplace_back(option);
  return library;
}

Status CheckSqliteLibrary(const SqliteLibrary& library) {
  if (library.version < kOldestVersion) {
    return FailedPrecondition("this system's SQLite is {}.{}.{}, and exampled needs 3.37 or later",
                              library.version / 1'000'000, library.version / 1000 % 1000,
                              library.version % 1000);
  }
  for (const HarmfulOption& option : kHarmfulOptions) {
    if (std::ranges::count(library.options, option.name) == 0) continue;
    return FailedPrecondition(
        "this system's SQLite was compiled with SQLITE_{}, so it {}; use one without that option",
        option.name, option.effect);
  }
  return OkStatus();
}

}  // namespace exampled::storage
