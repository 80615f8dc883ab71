#include "formats/json_lines.h"

#include "formats/compression.h"
#include "formats/file_kind.h"
#include "formats/tfrecord.h"
#include "formats/utf16.h"
#include "proto/text.h"

namespace exampled {
namespace {

using std::string_view_literals::operator""sv;

// Without a byte-order mark, the zero beside the first bracket gives UTF-16 away.
std::optional<std::endian> Utf16Order(std::string_view start) {
  if (start.starts_with("\xff\xfe\0\0"sv)) return std::nullopt;  // UTF-32
  const std::string_view unit = start.substr(0, 2);
  if (unit == "\xff\xfe" || unit == "{\0"sv || unit == "[\0"sv) return std::endian::little;
  if (unit == "\xfe\xff" || unit == "\0{"sv || unit == "\0["sv) return std::endian::big;
  return std::nullopt;
}

// A first line with nothing of JSON about it is more likely the wrong file than a slip. The parser
// has better words for a comment or a code fence.
bool SuggestsAnotherFormat(std::string_view line) {
  return LooksLikeText(line) && line.find_first_of("{}") == std::string_view::npos &&
         !line.starts_with('#') && !line.starts_with("//") && !line.starts_with("```");
}

// Makes `input` give UTF-8.
Status Decode(Input& input) {
  RETURN_IF_ERROR(input.Fill(2).status());
  if (GuessCompression(input.buffered()) == Compression::kGzip &&
      !StartsWithTfRecordHeader(input.buffered())) {
    input.DecodeWith(MakeInflater(Compression::kGzip));
    RETURN_IF_ERROR(input.Fill(2).status());
  }
  const std::string_view start = input.buffered();
  if (const auto order = Utf16Order(start); order && !StartsWithTfRecordHeader(start)) {
    input.DecodeWith(MakeUtf16Decoder(*order));
  } else if (const auto kind = GuessFileKind(start); !kind.empty() && !LooksLikeText(start)) {
    return InvalidArgument("this is not JSON: it seems to be {}", kind);
  }
  return OkStatus();
}

}  // namespace

StatusOr<JsonLinesReader> JsonLinesReader::Open(Input input) {
  if (const Status decoded = Decode(input); !decoded.ok()) return Annotate(decoded, input.name());
  return JsonLinesReader(std::move(input));
}

bool JsonLinesReader::Next() {
  if (!status_.ok() || !FindDocument()) return false;
  const bool first = document_.line == 0;
  document_ = {.line = splitter_.start().line};
  size_t size = 0;
  while (splitter_.in_document() && size <= kMaxJsonDocumentBytes && Need(size + 1)) {
    size += splitter_.Scan(input_.buffered().substr(size, kMaxJsonDocumentBytes + 1 - size));
  }
  if (!status_.ok()) return false;
  const std::string_view text = input_.buffered().substr(0, size);
  input_.Consume(size);
  if (size > kMaxJsonDocumentBytes) {
    document_.problem = InvalidArgument("{} is too long: the limit for one record's JSON is {}",
                                        Place(), ByteSize(kMaxJsonDocumentBytes));
    return true;
  }
  Parse(text);
  if (first && !document_.problem.ok() && !splitter_.in_list() && SuggestsAnotherFormat(text)) {
    document_.problem =
        InvalidArgument("{} is not JSON: it seems to be {}", Place(), GuessFileKind(text));
  }
  return true;
}

bool JsonLinesReader::FindDocument() {
  // The rest of a document that was too long.
  while (splitter_.in_document() && Need(1)) input_.Consume(splitter_.Scan(input_.buffered()));
  if (splitter_.lost()) {
    status_ = InvalidArgument("{} lacks a closing quote, so the rest of the list cannot be read",
                              PlaceOf(splitter_.place().line));
  }
  while (status_.ok() && Need(1)) {
    input_.Consume(splitter_.SkipGap(input_.buffered()));
    if (splitter_.in_document()) return true;
  }
  if (status_.ok() && splitter_.in_list()) {
    status_ = DataLoss("{}: the file ends before its list is closed with ]",
                       PlaceOf(splitter_.place().line));
  }
  return false;
}

void JsonLinesReader::Parse(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(" \t\r\n,") + 1);
  StatusOr<JsonValue> value = ParseJson(text, splitter_.start());
  if (value.ok()) {
    document_.value = *std::move(value);
  } else {
    document_.problem = Annotate(value.status(), input_.name());
  }
}

bool JsonLinesReader::Need(size_t bytes) {
  const StatusOr<bool> arrived = input_.Fill(bytes);
  if (!arrived.ok()) status_ = Annotate(arrived.status(), PlaceOf(splitter_.place().line));
  return arrived.value_or(false);
}

std::string JsonLinesReader::PlaceOf(uint64_t line) const {
  return fmt::format("{}: line {}", input_.name(), Commas(line));
}

}  // namespace exampled
