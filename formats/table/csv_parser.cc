#include "formats/table/csv_parser.h"

#include <csv.h>

#include "base/text.h"
#include "formats/io/encoding.h"

namespace exampled {
namespace {

constexpr unsigned char kLenientCsv = CSV_REPALL_NL | CSV_EMPTY_IS_NULL;
// Without strictness, a stray quote would swallow the rows after it in silence.
constexpr unsigned char kStrictCsv = CSV_STRICT | CSV_STRICT_FINI | kLenientCsv;

constexpr size_t kLongestPiece = 4096;

// Returns the text up to and including its first line break, or some of it if there is none.
std::string_view UpToLineBreak(std::string_view text) {
  text = text.substr(0, kLongestPiece);
  for (const char terminator : {'\n', '\r'})
    text = text.substr(0, std::min(text.find(terminator), text.size() - 1) + 1);
  return text;
}

}  // namespace

CsvParser::CsvParser(Input& input, char separator, bool quotes)
    : input_(input), parser_(std::make_unique<csv_parser>()) {
  constexpr size_t kBufferStep = 64 << 10;
  csv_init(parser_.get(), kStrictCsv);
  csv_set_delim(parser_.get(), separator);
  csv_set_blk_size(parser_.get(), kBufferStep);
  // No UTF-8 text has this byte.
  if (!quotes) csv_set_quote(parser_.get(), 0xfe);
}

CsvParser::~CsvParser() { csv_free(parser_.get()); }

bool CsvParser::splits_at_blanks() const { return parser_->delim_char == ' '; }

void CsvParser::OnCell(void* text, size_t size, void* self) {
  CsvParser& parser = *static_cast<CsvParser*>(self);
  if (text == nullptr && parser.splits_at_blanks()) return;
  parser.has_bare_gap_ |= text == nullptr;
  if (size != 0) parser.content_.append(static_cast<const char*>(text), size);
  parser.ends_.push_back(parser.content_.size());
  parser.content_.push_back('\n');
}

void CsvParser::OnRowEnd(int /*terminator*/, void* self) {
  static_cast<CsvParser*>(self)->row_ended_ = true;
}

StatusOr<bool> CsvParser::Next() {
  while (true) {
    ASSIGN_OR_RETURN(const bool more, ReadRow());
    if (!more || content_.size() != ends_.size() || (size() == 1 && !has_bare_gap_)) return more;
  }
}

// libcsv is given at most one line at a time, so that it never runs ahead of the caller.
StatusOr<bool> CsvParser::ReadRow() {
  content_.clear();
  ends_.clear();
  row_ended_ = has_bare_gap_ = false;
  line_ = next_line_;
  if (!splits_at_blanks() && TakePlainLine()) return true;
  for (size_t bytes = 0; !row_ended_;) {
    if (const StatusOr<bool> filled = input_.Fill(kUtf8Mark.size()); !filled.ok())
      return Failure(Message(filled.status()));
    if (input_.buffered().empty()) {
      if (csv_fini(parser_.get(), OnCell, OnRowEnd, this) != 0)
        return Failure("a quote is never closed; with --no-quotes, quotes are part of the text");
      return row_ended_;
    }
    // Files that were joined with `cat` have byte-order marks between their rows.
    const bool is_mark = bytes == 0 && input_.buffered().starts_with(kUtf8Mark);
    const std::string_view piece = is_mark ? kUtf8Mark : UpToLineBreak(input_.buffered());
    const bool ends_crlf = std::exchange(after_cr_, piece.back() == '\r') && piece == "\n";
    if (!is_mark && !(ends_crlf && bytes == 0)) {
      RETURN_IF_ERROR(splits_at_blanks() ? FeedBlankSeparated(piece) : Feed(piece));
      bytes += piece.size();
    }
    next_line_ += after_cr_ || (piece.back() == '\n' && !ends_crlf);
    input_.Consume(piece.size());
    if (bytes > kMaxCsvRowBytes)
      return Failure(fmt::format("the row is over the limit of {}; is a quote left open?",
                                 ByteSize(kMaxCsvRowBytes)));
    if (ends_.size() > kMaxCsvCells)
      return Failure(
          fmt::format("the row has more than {} cells, which is the limit", Commas(kMaxCsvCells)));
  }
  return true;
}

// Most lines have no quote, blank or control character, and so nothing for libcsv to decide.
// Cutting those at their separators is several times as fast. Returns false for any other line.
bool CsvParser::TakePlainLine() {
  const std::string_view text = input_.buffered().substr(0, kLongestPiece);
  const auto separator = static_cast<char>(parser_->delim_char);
  size_t end = 0;
  for (; end < text.size(); ++end) {
    if (text[end] == separator) {
      ends_.push_back(end);
    } else if (static_cast<uint8_t>(text[end]) <= '"') {
      break;
    }
  }
  const size_t break_bytes =
      text.substr(end).starts_with("\r\n") ? 2 : text.substr(end).starts_with('\n');
  if (end == 0 || break_bytes == 0 || text.starts_with(kUtf8Mark)) {
    ends_.clear();
    return false;
  }
  ends_.push_back(end);
  content_.assign(text.data(), end + 1);
  for (const size_t cell_end : ends_) content_[cell_end] = '\n';
  input_.Consume(end + break_bytes);
  after_cr_ = false;
  ++next_line_;
  return true;
}

Status CsvParser::Feed(std::string_view piece) {
  csv_parser* const parser = parser_.get();
  while (true) {
    piece.remove_prefix(csv_parse(parser, piece.data(), piece.size(), OnCell, OnRowEnd, this));
    if (piece.empty()) return OkStatus();
    if (csv_error(parser) != CSV_EPARSE) return Failure(csv_strerror(csv_error(parser)));
    if (parser->quoted != 0) {
      return Failure(
          "a cell in quotes goes on after its closing quote. A quote inside such a cell is written "
          "twice; with --no-quotes, all quotes are part of the text");
    }
    // A quote in a cell that does not start with one, as in 5" disk, is just text.
    csv_set_opts(parser, kLenientCsv);
    csv_parse(parser, piece.data(), 1, OnCell, OnRowEnd, this);
    csv_set_opts(parser, kStrictCsv);
    piece.remove_prefix(1);
  }
}

Status CsvParser::FeedBlankSeparated(std::string_view piece) {
  for (size_t tab; (tab = piece.find('\t')) != std::string_view::npos;
       piece.remove_prefix(tab + 1)) {
    // A space ends a cell, unless it is inside quotes, where the tab is text.
    RETURN_IF_ERROR(Feed(piece.substr(0, tab)));
    const bool in_quotes = parser_->quoted != 0 && !piece.substr(0, tab).ends_with('"');
    RETURN_IF_ERROR(Feed(in_quotes ? "\t" : " "));
  }
  return Feed(piece);
}

Status CsvParser::Failure(std::string_view cause) const {
  return InvalidArgument("line {}: {}", Commas(line_), cause);
}

}  // namespace exampled
