#include "formats/table/csv_rows.h"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "base/crc32c.h"
#include "formats/table/csv_parser.h"
#include "formats/table/csv_sample.h"

namespace exampled {
namespace {

bool StartsLikeTotals(std::string_view content) {
  constexpr size_t kLongestLabel = 12;
  content.remove_prefix(std::min(content.find_first_not_of('\n'), content.size()));
  if (content.empty() || !absl::ascii_isalpha(content[0])) return false;
  std::string label(content.substr(0, std::min(content.find_first_of(":\n"), kLongestLabel)));
  absl::AsciiStrToLower(&label);
  return label == "total" || label == "totals" || label == "grand total" || label == "sum";
}

class CsvRows : public RowReader {
 public:
  CsvRows(Input input, CsvLayout layout, const CsvOptions& options, Columns& columns, Notify notify)
      : input_(std::move(input)),
        layout_(std::move(layout)),
        last_line_(options.last_line),
        parser_(input_, layout_.separator, options.quotes),
        all_columns_(columns),
        columns_(layout_.names.size()),
        notify_(std::move(notify)) {
    row_.file = input_.name();
    row_.checksum_seed = Crc32c(layout_.header);
  }

  // Adds the columns that have names. The others are added if they turn out to have values.
  Status AddColumns() {
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (!layout_.names[i].empty()) RETURN_IF_ERROR(AddColumn(i));
    }
    return OkStatus();
  }

  bool Next() override {
    while (status_.ok()) {
      const StatusOr<bool> more = parser_.Next();
      if (!more.value_or(false) || parser_.line() > last_line_.value_or(UINT64_MAX)) {
        const bool past_last = parser_.line() > last_line_.value_or(UINT64_MAX);
        status_ = more.ok() || past_last ? CheckLastRow() : Annotate(more.status(), input_.name());
        return false;
      }
      if (parser_.line() < layout_.first_line || IsLeftOut()) continue;
      status_ = TakeRow();
      return status_.ok();
    }
    return false;
  }

  const Input& input() const override { return input_; }

 private:
  Status AddColumn(size_t index) {
    const std::string& name = layout_.names[index];
    const StatusOr<Column*> column =
        all_columns_.Find(name.empty() ? fmt::format("column_{}", index + 1) : name);
    if (!column.ok()) return InvalidArgument("{} {}", input_.name(), Message(column.status()));
    if (name.empty() && std::ranges::count(columns_, *column) != 0)
      return InvalidArgument(
          "{} has two columns that would be {}. Give --columns with a name for each", input_.name(),
          Quote((*column)->name()));
    columns_[index] = *column;
    return OkStatus();
  }

  // Returns whether the line is no row: a comment, or the header that a restarted logger repeats.
  bool IsLeftOut() {
    if (columns_.size() == 1) return false;
    if (parser_.content() == "\n") return true;
    const bool is_comment =
        parser_.size() != columns_.size() &&
        (parser_[0].starts_with("# ") || (parser_.size() == 1 && parser_[0].starts_with('#')));
    if (!is_comment && parser_.content() != layout_.header) return false;
    if (!std::exchange(is_comment ? warned_of_comments_ : warned_of_headers_, true)) {
      notify_(fmt::format("{}: line {} {}; such lines are left out", input_.name(),
                          Commas(parser_.line()),
                          is_comment ? "is a comment" : "repeats the header"));
    }
    return true;
  }

  Status TakeRow() {
    row_.line = parser_.line();
    row_.content = parser_.content();
    row_.checksum = Crc32c(row_.content, row_.checksum_seed);
    ++rows_;
    if (StartsLikeTotals(parser_.content()) && rows_like_totals_++ == 0) totals_row_ = rows_;
    row_.problem = CheckRow();
    const size_t cells = row_.problem.ok() ? std::min(parser_.size(), columns_.size()) : 0;
    // The last row's fields are overwritten, which is faster than making new ones.
    row_.fields.resize(cells);
    row_.cells.resize(cells);
    size_t taken = 0;
    for (size_t i = 0; i < cells; ++i) {
      const std::string_view text = parser_[i];
      if (text.empty()) continue;
      // The rows from which the layout was found did not show how numbers are written.
      if (layout_.separator == ';' && layout_.styles[i] == NumberStyle::kPlain &&
          text.find('.') != std::string_view::npos &&
          ReadCell(text, NumberStyle::kComma).is_number() &&
          ReadCell(text, NumberStyle::kPlain).is_number()) {
        return InvalidArgument("{}: {}", row_.Location(), AmbiguousNumberText(text));
      }
      if (columns_[i] == nullptr) RETURN_IF_ERROR(AddColumn(i));
      Field& field = row_.fields[taken];
      field.column = columns_[i];
      field.begin = taken;
      field.end = taken + 1;
      Cell& cell = row_.cells[taken++];
      cell.text = text;
      cell.form = Cell::Form::kBare;
      cell.style = layout_.styles[i];
    }
    row_.fields.resize(taken);
    row_.cells.resize(taken);
    return OkStatus();
  }

  Status CheckRow() {
    if (!IsUtf8(parser_.content()))
      return InvalidArgument("{} is not UTF-8. Give the file's --encoding, such as windows-1252",
                             row_.Location());
    if (parser_.content().starts_with('\0') || parser_[parser_.size() - 1].ends_with('\0'))
      return InvalidArgument("{} has zero bytes, such as a power cut leaves in a file",
                             row_.Location());
    size_t cells = parser_.size();
    while (cells > columns_.size() && parser_[cells - 1].empty()) --cells;
    if (cells == columns_.size()) return OkStatus();
    const std::string problem =
        fmt::format("{} has {}, but the table has {}", row_.Location(), Plural(cells, "cell"),
                    Plural(columns_.size(), "column"));
    // A line of one cell is a remark, or what is left of a row that was cut short.
    if (cells > columns_.size() || (cells == 1 && columns_.size() > 2)) {
      return InvalidArgument("{}. If it should be a row, see --separator, --header and --columns",
                             problem);
    }
    if (!std::exchange(warned_of_short_rows_, true))
      notify_(problem + "; such rows lack their last columns");
    return OkStatus();
  }

  Status CheckLastRow() const {
    if (last_line_ || rows_like_totals_ != 1 || totals_row_ != rows_ || rows_ < 3 ||
        row_.fields.size() < 2)
      return OkStatus();
    return InvalidArgument(
        "{} looks like a row of totals. Give --lines 1-{} to leave it out, or --lines 1-{} to keep "
        "it",
        row_.Location(), row_.line - 1, row_.line);
  }

  Input input_;
  const CsvLayout layout_;
  const std::optional<uint64_t> last_line_;
  CsvParser parser_;
  Columns& all_columns_;
  std::vector<Column*> columns_;
  Notify notify_;
  uint64_t rows_ = 0;
  uint64_t rows_like_totals_ = 0;
  uint64_t totals_row_ = 0;
  bool warned_of_short_rows_ = false;
  bool warned_of_comments_ = false;
  bool warned_of_headers_ = false;
};

}  // namespace

StatusOr<std::unique_ptr<RowReader>> OpenCsv(Input input, const CsvOptions& options,
                                             Columns& columns, Notify notify) {
  const StatusOr<bool> has_more = input.Fill(kCsvSampleBytes + 1);
  RETURN_IF_ERROR(Annotate(has_more.status(), input.name()));
  StatusOr<CsvLayout> layout =
      FindCsvLayout(input.buffered().substr(0, kCsvSampleBytes), !*has_more, options);
  RETURN_IF_ERROR(Annotate(layout.status(), input.name()));
  for (const std::string& note : layout->notes) notify(input.name() + " " + note);
  auto rows = std::make_unique<CsvRows>(std::move(input), *std::move(layout), options, columns,
                                        std::move(notify));
  RETURN_IF_ERROR(rows->AddColumns());
  return rows;
}

}  // namespace exampled
