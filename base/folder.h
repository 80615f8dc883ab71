#pragma once

#include <filesystem>
#include <vector>

namespace exampled {

// Returns the paths in a folder, in no particular order. A folder that cannot be read has none.
std::vector<std::filesystem::path> FolderEntries(const std::filesystem::path& folder);

}  // namespace exampled
