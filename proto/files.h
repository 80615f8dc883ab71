#pragma once

#include <string>

#include "proto/status.h"

namespace exampled {

// Makes a folder and any missing parents, open to their owner alone.
Status MakeFolders(const std::string& folder);

// Makes a file's name durable, by syncing the folder that it is in.
Status SyncParent(const std::string& path);

// For main(): if standard input, output or error is closed, keeps its number from going to the next
// file or socket, and makes reading or writing data there fail.
void ReserveStandardDescriptors();

}  // namespace exampled
