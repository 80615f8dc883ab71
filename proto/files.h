// Making files and folders so that they are still there after a power cut.
#pragma once

#include <string>

#include "proto/status.h"

namespace exampled {

// Makes a folder and any missing parents, open to their owner alone.
Status MakeFolders(const std::string& folder);

// Makes a file's name durable, by syncing the folder that it is in.
Status SyncParent(const std::string& path);

}  // namespace exampled
