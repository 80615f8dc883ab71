// A reader of JSON Lines and JSON arrays as tables.
#pragma once

#include <memory>

#include "formats/table/columns.h"

namespace exampled {

// Opens a file whose objects are rows, or that has one object as pandas' to_json writes it by
// default. `columns` must outlive the reader. `notify` is told of numbers that a record's line
// loses.
StatusOr<std::unique_ptr<RowReader>> OpenJsonTable(Input input, Columns& columns, Notify notify);

}  // namespace exampled
