// Splitting of CSV text into lines of cells, with libcsv.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "formats/io/input.h"

struct csv_parser;

namespace exampled {

// A row is longer only if a quote is left open, since no example could hold it.
inline constexpr size_t kMaxCsvRowBytes = 1 << 20;
// This is more than kMaxColumns, because spreadsheets may write all their empty columns.
inline constexpr size_t kMaxCsvCells = 16'384;

// Reads the rows of UTF-8 text. Spaces around a cell are dropped, unless they are inside its
// quotes. Lines may end in LF, CRLF or CR.
class CsvParser {
 public:
  // A space as the separator stands for any run of spaces and tabs.
  // `input` must outlive the parser. Without `quotes`, a quote is a character like any other.
  CsvParser(Input& input, char separator, bool quotes);
  CsvParser(const CsvParser&) = delete;
  ~CsvParser();

  // Moves to the next row that has anything but empty cells, or that is just "". Returns false at
  // the end. An error starts with the line, and nothing can be read after it.
  StatusOr<bool> Next();

  // These describe the row, and are valid until the next call of Next.
  size_t size() const { return ends_.size(); }
  std::string_view operator[](size_t cell) const {
    const size_t begin = cell == 0 ? 0 : ends_[cell - 1] + 1;
    return {content_.data() + begin, ends_[cell] - begin};
  }
  // Returns all of its cells, each followed by a line feed.
  std::string_view content() const { return content_; }
  // Returns the line where it starts, counted from 1.
  uint64_t line() const { return line_; }

 private:
  static void OnCell(void* text, size_t size, void* self);
  static void OnRowEnd(int terminator, void* self);

  StatusOr<bool> ReadRow();
  bool splits_at_blanks() const;
  bool TakePlainLine();
  Status Feed(std::string_view piece);
  Status FeedBlankSeparated(std::string_view piece);
  Status Failure(std::string_view cause) const;

  Input& input_;
  std::unique_ptr<csv_parser> parser_;
  std::string content_;
  std::vector<size_t> ends_;
  bool row_ended_ = false;
  // Whether the row has an empty cell without quotes.
  bool has_bare_gap_ = false;
  uint64_t line_ = 0;
  uint64_t next_line_ = 1;
  bool after_cr_ = false;
};

}  // namespace exampled
