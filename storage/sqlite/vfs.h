// Puts a StoreFile between SQLite and each database and log that it opens.
#pragma once

#include "storage/sqlite/store_file.h"

struct sqlite3;

namespace exampled::storage {

// The name to open databases with. It lies over whichever VFS is the default at the first call.
const char* StoreVfs();

// Of a connection that was opened with it.
StoreFile& DatabaseFile(sqlite3* db);

}  // namespace exampled::storage
