#include "formats/json/json_lines.h"

#include "base/text.h"
#include "formats/io/compression.h"
#include "formats/io/encoding.h"
#include "formats/json/json_stream.h"
#include "formats/tfrecord/file_kind.h"
#include "formats/tfrecord/tfrecord.h"

namespace exampled {
namespace {

using std::string_view_literals::operator""sv;

// Detects an encoding by its byte-order mark, or UTF-16 by the zero byte beside the first bracket.
std::string_view JsonEncoding(std::string_view start) {
  const std::string_view unit = start.substr(0, 2);
  if (unit == "{\0"sv || unit == "[\0"sv) return "UTF-16LE";
  if (unit == "\0{"sv || unit == "\0["sv) return "UTF-16BE";
  return EncodingByMark(start);
}

// If the first line looks nothing like JSON, the user probably gave the wrong file. Comments and
// code fences are left to the parser, which has better messages for them.
bool SuggestsAnotherFormat(std::string_view line) {
  return LooksLikeText(line) && line.find_first_of("{}") == std::string_view::npos &&
         !line.starts_with('#') && !line.starts_with("//") && !line.starts_with("```");
}

// Waits for the bytes that tell encodings and formats apart. Only UTF-32 needs four, and a producer
// that has written a line as short as "{}" must not be kept waiting.
Status FillStart(Input& input) {
  RETURN_IF_ERROR(input.Fill(2).status());
  const std::string_view unit = input.buffered().substr(0, 2);
  return unit == "\xff\xfe" || unit == "\0\0"sv ? input.Fill(4).status() : OkStatus();
}

// Adds the decoders that `input` needs in order to give UTF-8.
Status Decode(Input& input) {
  RETURN_IF_ERROR(FillStart(input));
  if (GuessCompression(input.buffered()) == Compression::kGzip &&
      !StartsWithTfRecordHeader(input.buffered())) {
    input.DecodeWith(MakeInflater(Compression::kGzip));
    RETURN_IF_ERROR(FillStart(input));
  }
  const std::string_view start = input.buffered();
  if (const auto encoding = JsonEncoding(start);
      !encoding.empty() && !StartsWithTfRecordHeader(start)) {
    input.DecodeWith(MakeTextDecoder(std::string(encoding)));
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
  if (!FindDocument()) return false;
  const bool first = document_.line == 0;
  document_ = {.line = location_.line};
  JsonStream stream(input_, location_, in_list_);
  std::optional<JsonValue> value;
  if (in_list_ || stream.Peek() == '{') value = ParseNextJson(stream);
  const bool valid = value && stream.SkipSeparators();
  if (!valid && stream.status().ok()) {
    stream = JsonStream(input_, location_, in_list_);
    stream.SkipDocument();
  }
  too_long_ = stream.Tell() > kMaxJsonDocumentBytes;
  if (too_long_) {
    document_.problem = InvalidArgument("{} is too long: the limit for one record's JSON is {}",
                                        Location(), ByteSize(kMaxJsonDocumentBytes));
    return true;
  }
  if (valid) {
    document_.value = *std::move(value);
  } else {
    ParseText(input_.buffered().substr(0, stream.Tell()), first);
  }
  MovePast(stream);
  return stream.status().ok();
}

bool JsonLinesReader::FindDocument() {
  if (std::exchange(too_long_, false)) {
    JsonStream stream(input_, location_, in_list_, JsonStream::Mode::kDiscard);
    stream.SkipDocument();
    MovePast(stream);
  }
  for (; status_.ok(); input_.Consume(1)) {
    const StatusOr<bool> more = input_.Fill(1);
    if (!more.value_or(false)) {
      const Status end =
          in_list_ ? DataLoss("the file ends before its list is closed with ]") : OkStatus();
      status_ = Annotate(more.ok() ? end : more.status(), PlaceOf(location_.line));
      break;
    }
    const char byte = input_.buffered()[0];
    if (in_list_ ? byte == ']' : byte == '[' && !seen_object_) {
      in_list_ = !in_list_;
    } else if (!IsJsonSpace(byte) && byte != ',' && !IsByteOfBom(byte)) {
      seen_object_ = seen_object_ || (byte == '{' && !in_list_);
      return true;
    }
    if (!IsByteOfBom(byte)) location_.Advance(byte);
  }
  return false;
}

// Handles what streaming did not accept. Parsing the document's text by itself gives an error that
// does not depend on what follows it.
void JsonLinesReader::ParseText(std::string_view text, bool first) {
  StatusOr<JsonValue> value =
      ParseJson(text.substr(0, text.find_last_not_of(" \t\r\n,") + 1), location_);
  if (value.ok()) {
    document_.value = *std::move(value);
  } else if (first && !in_list_ && SuggestsAnotherFormat(text)) {
    document_.problem =
        InvalidArgument("{} is not JSON: it seems to be {}", Location(), GuessFileKind(text));
  } else {
    document_.problem = Annotate(value.status(), input_.name());
  }
}

void JsonLinesReader::MovePast(const JsonStream& stream) {
  input_.Consume(stream.Tell());
  location_ = stream.location();
  if (!stream.status().ok()) {
    status_ = Annotate(stream.status(), PlaceOf(location_.line));
  } else if (in_list_ && stream.in_string()) {
    status_ = InvalidArgument("{} lacks a closing quote, so the rest of the list cannot be read",
                              PlaceOf(location_.line));
  }
}

std::string JsonLinesReader::PlaceOf(uint64_t line) const {
  return fmt::format("{}: line {}", input_.name(), Commas(line));
}

}  // namespace exampled
