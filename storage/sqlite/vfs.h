// An SQLite VFS that puts a StoreFile between SQLite and each database and write-ahead log that it
// opens.
#pragma once

#include "storage/sqlite/store_file.h"

struct sqlite3;

namespace exampled::storage {

// Returns the VFS name to open databases with. It wraps whichever VFS is the default at the first
// call.
const char* StoreVfs();

// Returns the database file of a connection that was opened with StoreVfs().
StoreFile& DatabaseFile(sqlite3* db);

}  // namespace exampled::storage
