// A reader of CSV files, as spreadsheets and loggers save them.
#pragma once

#include <memory>

#include "formats/table/columns.h"
#include "formats/table/csv_layout.h"

namespace exampled {

// Opens UTF-8 text. `columns` must outlive the reader. `notify` is told what the reader assumes.
StatusOr<std::unique_ptr<RowReader>> OpenCsv(Input input, const CsvOptions& options,
                                             Columns& columns, Notify notify);

}  // namespace exampled
