#include "formats/table/csv_layout.h"

#include <algorithm>
#include <set>

#include <absl/strings/ascii.h>

#include "base/text.h"
#include "formats/table/csv_sample.h"

namespace exampled {
namespace {

using SampleRows = std::span<const SampleRow>;

Status AskForHeader(const SampleRow& row, std::string_view doubt) {
  return InvalidArgument(
      "line {} {}. Give --header {} if it names the columns, and otherwise --header none",
      Commas(row.line), doubt, row.line);
}

// Returns the index of the first row that belongs to the table, after any titles and comments.
size_t FindTable(const CsvSample& sample) {
  // The later rows show how many cells a row of the table usually fills.
  std::vector<size_t> filled;
  for (const SampleRow& row : SampleRows(sample.rows).subspan(sample.rows.size() / 2)) {
    if (row.cells.size() == sample.width) filled.push_back(row.filled);
  }
  std::ranges::sort(filled);
  const size_t usually_filled = filled.empty() ? sample.width : filled[(filled.size() - 1) / 2];
  const SampleRows rows = sample.rows;
  for (size_t i = 0; i < rows.size(); ++i) {
    const SampleRow& row = rows[i];
    const bool is_last = i + 1 == rows.size();
    // NumPy writes the header as a comment, and pandas leaves the name of its index out.
    if (row.is_comment() && (is_last || rows[i + 1].is_comment() || rows[i + 1].numbers == 0 ||
                             row.cells.size() < sample.width))
      continue;
    const bool lacks_index_name = row.cells[0].empty() && row.filled + 1 >= usually_filled;
    const bool is_sparse_data = row.numbers == row.filled && row.cells.size() == sample.width;
    if (2 * row.filled <= usually_filled && !lacks_index_name && !is_sparse_data) continue;
    // A wider row of text before the numbers shows that this one is a title, or names groups.
    const bool is_above_header = i + 2 < rows.size() && rows[i + 1].numbers == 0 &&
                                 rows[i + 2].numbers != 0 && rows[i + 1].filled > row.filled &&
                                 !lacks_index_name;
    if (!is_above_header && (row.cells.size() >= sample.width || row.numbers == 0)) return i;
  }
  return 0;
}

// Returns whether the first row has text above a column that is mostly numbers.
bool NamesNumbers(SampleRows rows) {
  for (size_t i = 0; i < rows[0].cells.size(); ++i) {
    const std::string& name = rows[0].cells[i];
    if (IsAnyNumber(name) || ReadCell(name, NumberStyle::kPlain).type != CellValue::Type::kText)
      continue;
    int64_t balance = 0;
    for (const SampleRow& row : rows.subspan(1)) {
      if (i < row.cells.size() && !row.cells[i].empty())
        balance += IsAnyNumber(row.cells[i]) ? 1 : -1;
    }
    if (balance > 0) return true;
  }
  return false;
}

// Returns whether the row's numbers are rising years, or count from 0 as pandas' default names do.
bool HasNumbersAsNames(const SampleRow& row) {
  std::vector<int64_t> numbers;
  for (const std::string& cell : row.cells) {
    const CellValue value = ReadCell(cell, NumberStyle::kPlain);
    if (value.type == CellValue::Type::kInteger) numbers.push_back(value.AsInt64().value_or(0));
  }
  if (numbers.size() < 2 || numbers.size() != row.numbers ||
      std::ranges::adjacent_find(numbers, std::greater_equal()) != numbers.end())
    return false;
  return (numbers[0] == 0 && numbers.back() + 1 == std::ssize(numbers)) ||
         (numbers[0] >= 1900 && numbers.back() <= 2100);
}

bool IsTime(std::string_view cell) { return ReadTime(cell, {}).has_value(); }

// Decides whether the first of the table's rows is its header.
StatusOr<bool> StartsWithHeader(SampleRows rows) {
  const SampleRow& first = rows[0];
  if (first.is_comment()) return true;
  if (NamesNumbers(rows)) {
    if (2 * first.numbers <= first.filled || HasNumbersAsNames(first)) return true;
    return AskForHeader(first, "has text above numbers, but mostly numbers itself");
  }
  if (HasNumbersAsNames(first)) return AskForHeader(first, "has numbers that may be names");
  if (first.numbers != 0) return false;
  for (size_t i = 0; rows.size() > 1 && i < std::min(first.cells.size(), rows[1].cells.size());
       ++i) {
    if (IsTime(first.cells[i]) && IsTime(rows[1].cells[i])) return false;
  }
  for (const SampleRow& row : rows.subspan(1)) {
    if (row.cells == first.cells) continue;
    for (size_t i = 0; i < std::min(row.cells.size(), first.cells.size()); ++i) {
      if (!row.cells[i].empty() && row.cells[i] == first.cells[i])
        return AskForHeader(first, fmt::format("may be data, since line {} has {} too",
                                               Commas(row.line), Quote(row.cells[i])));
    }
  }
  return true;
}

Status TakeHeader(const SampleRow& row, size_t width, CsvLayout& layout) {
  for (const std::string& cell : row.cells) layout.header += cell + '\n';
  if (!IsUtf8(layout.header))
    return InvalidArgument("line {} is not UTF-8. Give the file's --encoding, such as windows-1252",
                           Commas(row.line));
  layout.names = row.cells;
  if (layout.names[0].starts_with("# ")) layout.names[0].erase(0, 2);
  if (layout.separator == ' ' && layout.names[0] == "#" && layout.names.size() > width)
    layout.names.erase(layout.names.begin());
  for (std::string& name : layout.names) absl::StripAsciiWhitespace(&name);
  return OkStatus();
}

Status CheckNamesDiffer(const std::vector<std::string>& names) {
  std::set<std::string_view> seen;
  for (const std::string& name : names) {
    if (!name.empty() && !seen.insert(name).second)
      return InvalidArgument("two columns have the name {}. Give --columns with a name for each",
                             Quote(name));
  }
  return OkStatus();
}

}  // namespace

StatusOr<CsvLayout> FindCsvLayout(std::string_view text, bool is_whole, const CsvOptions& options) {
  const CsvSample sample = SplitCsvSample(text, is_whole, options);
  CsvLayout layout{.separator = sample.separator};
  const uint64_t header_line = options.header_line.value_or(0);
  if (sample.rows.empty()) RETURN_IF_ERROR(sample.failure);
  if (header_line != 0 && (sample.rows.empty() || sample.rows[0].line != header_line))
    return InvalidArgument("no row starts at line {}, which --header names", Commas(header_line));
  if (sample.rows.empty()) return layout;

  const size_t comments =
      std::ranges::find_if_not(sample.rows, &SampleRow::is_comment) - sample.rows.begin();
  const size_t above = header_line != 0      ? 0
                       : options.header_line ? std::min(comments, sample.rows.size() - 1)
                                             : FindTable(sample);
  SampleRows rows = SampleRows(sample.rows).subspan(above);
  ASSIGN_OR_RETURN(const bool has_header,
                   options.header_line ? header_line != 0 : StartsWithHeader(rows));
  layout.first_line = rows[0].line + has_header;
  const bool is_below_title =
      !options.header_line && above != 0 && !sample.rows[above - 1].is_comment();
  if (has_header && !options.header_line && !rows[0].is_comment() && rows.size() > 1 &&
      !NamesNumbers(rows)) {
    if (is_below_title) return AskForHeader(sample.rows[above - 1], "may be a title or a header");
    layout.notes.push_back(
        fmt::format("is all text, so line {}, which starts with {}, is taken for its header; with "
                    "--header none it is a row",
                    Commas(rows[0].line), Quote(rows[0].cells[0])));
  }
  if (has_header) {
    RETURN_IF_ERROR(TakeHeader(rows[0], sample.width, layout));
    rows = rows.subspan(1);
  } else {
    // With one column and decimal commas, a header would pass for a title.
    if (is_below_title) {
      return AskForHeader(sample.rows[above - 1],
                          "is followed by rows of another width; if they are single numbers with "
                          "decimal commas, --separator ';' says so");
    }
    layout.names.resize(sample.width);
    if (options.names.empty())
      layout.notes.emplace_back(
          "has no header, so its columns are column_1 and so on; --columns names them");
  }
  if (above != 0 && (has_header || !options.first_line)) {
    layout.notes.push_back(
        fmt::format("has its table from line {} on; the text above that is left out",
                    Commas(sample.rows[above].line)));
  }
  if (options.first_line)
    layout.first_line =
        has_header ? std::max(layout.first_line, *options.first_line) : *options.first_line;
  if (!options.names.empty()) layout.names = options.names;
  RETURN_IF_ERROR(CheckNamesDiffer(layout.names));

  while (!rows.empty() && rows[0].line < layout.first_line) rows = rows.subspan(1);
  ASSIGN_OR_RETURN(layout.styles,
                   options.style ? std::vector(layout.names.size(), *options.style)
                                 : FindNumberStyles(rows, layout.separator, layout.names.size()));
  return layout;
}

}  // namespace exampled
