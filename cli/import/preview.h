#pragma once

#include "cli/context.h"
#include "cli/import/files.h"

namespace exampled::cli {

// Prints the kind of each column and the first records, for `import --dry-run`. The files must have
// been surveyed.
Status PrintPreview(Context& context, ImportFiles& files, bool skip_invalid);

}  // namespace exampled::cli
