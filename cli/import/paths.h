// Finding the files that the arguments of `import` stand for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "formats/table/data_file.h"

namespace exampled::cli {

// Expands NAME@N into its shards, and a folder into the files of data below it, sorted by path. It
// fails if any of them cannot be read. It tells the user what it leaves out of a folder.
StatusOr<std::vector<std::string>> FindImportFiles(const std::vector<std::string>& arguments,
                                                   std::optional<FileFormat> format,
                                                   const std::string& encoding);

}  // namespace exampled::cli
