#include "formats/table/csv_sample.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "formats/io/encoding.h"
#include "formats/table/csv_parser.h"

namespace exampled {
namespace {

CsvSample SplitAt(char separator, std::string_view text, bool is_whole, const CsvOptions& options) {
  constexpr size_t kRows = 1000;
  constexpr size_t kCells = 100'000;
  CsvSample sample{.separator = separator};
  Input input = Input::FromBytes(text);
  CsvParser parser(input, separator, options.quotes);
  std::map<size_t, size_t> widths;
  for (size_t cells = 0; sample.rows.size() < kRows && cells < kCells;) {
    const StatusOr<bool> more = parser.Next();
    if (!is_whole && input.buffered().empty()) break;
    sample.failure = more.status();
    if (!more.value_or(false) || parser.line() > options.last_line.value_or(UINT64_MAX)) break;
    const bool is_hint = parser.line() == 1 && parser[0].starts_with("sep=");
    if (is_hint || parser.content() == "\n" || parser.line() < options.header_line.value_or(0))
      continue;
    SampleRow& row = sample.rows.emplace_back(SampleRow{.line = parser.line()});
    for (size_t i = 0; i < parser.size(); ++i) {
      row.filled += !row.cells.emplace_back(parser[i]).empty();
      row.numbers += IsAnyNumber(parser[i]);
    }
    cells += parser.size();
    if (!row.is_comment() || row.cells.size() > 1) ++widths[row.cells.size()];
  }
  for (const auto& [width, rows] : widths) {
    if (rows >= sample.rows_of_width)
      std::tie(sample.width, sample.rows_of_width) = std::pair(width, rows);
  }
  return sample;
}

// What the cells of one column say about the style of its numbers.
struct StyleEvidence {
  void Add(const SampleRow& row, size_t column) {
    const std::string& text = row.cells[column];
    const CellValue point = ReadCell(text, NumberStyle::kPoint);
    const CellValue comma = ReadCell(text, NumberStyle::kComma);
    if (!point.is_number() && !comma.is_number()) {
      others += point.type == CellValue::Type::kText;
    } else if (!comma.is_number()) {
      ++points;
    } else if (!point.is_number()) {
      // Spaces alone may as well separate the numbers of a list.
      if (text.find(',') == std::string::npos && text.find(' ') != std::string::npos) return;
      if (commas++ == 0) first_comma = &row;
    } else if (point.number.value != comma.number.value && ambiguous++ == 0) {
      first_ambiguous = &row;
    }
  }

  bool is_text() const { return others > points + commas + ambiguous; }

  // These count the cells that are numbers in only one style, in both but with different values,
  // and in neither.
  size_t points = 0;
  size_t commas = 0;
  size_t ambiguous = 0;
  size_t others = 0;
  const SampleRow* first_comma = nullptr;
  const SampleRow* first_ambiguous = nullptr;
};

Status AmbiguousNumber(const SampleRow& row, size_t column) {
  return InvalidArgument("line {}: {}", Commas(row.line), AmbiguousNumberText(row.cells[column]));
}

}  // namespace

std::string AmbiguousNumberText(std::string_view cell) {
  return Quote(cell) +
         " can be read in two ways. Give --decimal point or --decimal comma to say which mark "
         "starts a fraction";
}

bool IsAnyNumber(std::string_view text) {
  const auto is_number = [&](NumberStyle style) {
    return ReadCell(text, style).type > CellValue::Type::kBool;
  };
  return is_number(NumberStyle::kPoint) || is_number(NumberStyle::kComma);
}

CsvSample SplitCsvSample(std::string_view sample, bool is_whole, const CsvOptions& options) {
  const std::string_view start =
      sample.substr(sample.starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0);
  // Excel reads the separator from such a line.
  constexpr std::string_view kHint = "sep=";
  if (options.separator || (start.starts_with(kHint) && start.size() > kHint.size()))
    return SplitAt(options.separator ? *options.separator : start[kHint.size()], sample, is_whole,
                   options);
  // A comma comes last among equals, because it is also in text and in numbers.
  CsvSample best = SplitAt(',', sample, is_whole, options);
  for (const char separator : {'|', ';', '\t', ' '}) {
    if (sample.find(separator) == std::string_view::npos) continue;
    CsvSample other = SplitAt(separator, sample, is_whole, options);
    if (other.width == 1 || (best.width > 1 && other.rows_of_width < best.rows_of_width)) continue;
    const SampleRow& last = other.rows.back();
    if (separator == ' ') {
      // Spaces are also in text, so they count only where they bring numbers to light.
      if (best.width > 1 &&
          (best.separator != '\t' || last.numbers <= best.rows.back().numbers + 1))
        continue;
      if (2 * last.numbers <= other.width) continue;
    } else if (best.width > 2 && std::ranges::all_of(other.rows, [](const SampleRow& row) {
                 return row.filled == 1;
               })) {
      continue;  // It only ends the lines.
    }
    best = std::move(other);
  }
  return best;
}

StatusOr<std::vector<NumberStyle>> FindNumberStyles(std::span<const SampleRow> rows, char separator,
                                                    size_t columns) {
  std::vector<StyleEvidence> evidence(columns);
  for (const SampleRow& row : rows) {
    for (size_t i = 0; i < std::min(columns, row.cells.size()); ++i) evidence[i].Add(row, i);
  }
  size_t points = 0;
  size_t commas = 0;
  for (const StyleEvidence& column : evidence) {
    points += column.is_text() ? 0 : column.points;
    commas += column.is_text() ? 0 : column.commas;
  }
  std::vector<NumberStyle> styles;
  for (const StyleEvidence& column : evidence) {
    const size_t index = styles.size();
    const bool own = column.points != column.commas;
    const bool has_commas = own ? column.commas > column.points : commas > points;
    // Where commas separate cells, "1,5" in quotes may as well be a list.
    if (!column.is_text() && separator == ',' && column.commas > column.points)
      return AmbiguousNumber(*column.first_comma, index);
    if (!column.is_text() && points == commas && !own && column.ambiguous != 0) {
      // Spreadsheets separate with semicolons where a point groups digits. Elsewhere it seldom
      // does.
      if (separator == ';' || column.first_ambiguous->cells[index].find(',') != std::string::npos)
        return AmbiguousNumber(*column.first_ambiguous, index);
    }
    styles.push_back(has_commas    ? NumberStyle::kComma
                     : points != 0 ? NumberStyle::kPoint
                                   : NumberStyle::kPlain);
  }
  return styles;
}

}  // namespace exampled
