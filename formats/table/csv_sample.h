// The first rows of a CSV file, from which its layout is found out.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/table/csv_layout.h"

namespace exampled {

struct SampleRow {
  bool is_comment() const { return cells[0].starts_with('#'); }

  uint64_t line = 0;
  std::vector<std::string> cells;
  // How many cells are not empty, and how many are numbers in any style.
  size_t filled = 0;
  size_t numbers = 0;
};

struct CsvSample {
  char separator = ',';
  std::vector<SampleRow> rows;
  // The most frequent number of cells, and how many rows have it.
  size_t width = 1;
  size_t rows_of_width = 0;
  // The error that cut the sample short, if any.
  Status failure;
};

std::string AmbiguousNumberText(std::string_view cell);

// Returns whether the text is a number in any style.
bool IsAnyNumber(std::string_view text);

// Splits the sample at the separator that the options or its first line name, or else at the one
// that gives the most rows of one width.
CsvSample SplitCsvSample(std::string_view sample, bool is_whole, const CsvOptions& options);

// Returns the style of the numbers in each of `columns` columns. It fails if 1,234 or 1.234 could
// be read in two ways.
StatusOr<std::vector<NumberStyle>> FindNumberStyles(std::span<const SampleRow> rows, char separator,
                                                    size_t columns);

}  // namespace exampled
