// Storing the files of an import, so that the same import later goes on where this one ended.
#pragma once

#include <string>

#include "cli/context.h"
#include "cli/import/files.h"

namespace exampled::cli {

struct ImportOptions {
  bool skip_invalid = false;
  // If this is not empty, all the files are one source with this name.
  std::string source;
  bool again = false;
};

// Stores the files, which must have been surveyed, and prints the counts.
Status StoreFiles(Context& context, Client& client, ImportFiles& files,
                  const ImportOptions& options);

}  // namespace exampled::cli
