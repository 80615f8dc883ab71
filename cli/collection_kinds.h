#pragma once

#include "cli/context.h"
#include "formats/table/columns.h"

namespace exampled::cli {

// Sets the schema of the context's collection, and the kinds of the features that it has already.
Status LoadCollectionKinds(const Context& context, ColumnSettings& settings);

}  // namespace exampled::cli
