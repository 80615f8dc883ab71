// Finding out how a CSV file is written: its separator, its header, and the style of its numbers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "formats/table/cell.h"

namespace exampled {

// What the user has said about a CSV file. The rest is found out from the file.
struct CsvOptions {
  std::optional<char> separator;
  bool quotes = true;
  // This is kPoint or kComma.
  std::optional<NumberStyle> style;
  // The line of the header, or 0 if there is none.
  std::optional<uint64_t> header_line;
  // These replace the header's names.
  std::vector<std::string> names;
  // The lines on which rows may start.
  std::optional<uint64_t> first_line;
  std::optional<uint64_t> last_line;
};

struct CsvLayout {
  char separator = ',';
  // The header's CsvParser::content(), which is empty if there is no header.
  std::string header;
  // These have an entry for each column. A column with no name has an empty one.
  std::vector<std::string> names;
  std::vector<NumberStyle> styles;
  // Rows that start before this line are no data.
  uint64_t first_line = 1;
  // Sentences for the user about what was assumed, to follow the file's name.
  std::vector<std::string> notes;
};

// The bytes that FindCsvLayout needs from the start of a file, enough for two of the longest rows.
inline constexpr size_t kCsvSampleBytes = 2 << 20;

// Works out the layout from the first thousand rows. `is_whole` says whether the text is all of
// the file. An error names the line and the option that settles it.
StatusOr<CsvLayout> FindCsvLayout(std::string_view text, bool is_whole, const CsvOptions& options);

}  // namespace exampled
