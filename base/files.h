// Operations on folders and standard descriptors that the daemon and the tools share.
#pragma once

#include <string>

#include "base/status.h"

namespace exampled {

// Makes a folder and any missing parents. Only their owner has access to them.
Status MakeFolders(const std::string& folder);

// Makes a file's name durable, by syncing the folder that it is in.
Status SyncParent(const std::string& path);

// Call this first in main(). If standard input, output or error is closed, it reserves that
// descriptor number so that no file or socket gets it. Reading or writing data there still fails.
void ReserveStandardDescriptors();

}  // namespace exampled
