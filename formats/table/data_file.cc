#include "formats/table/data_file.h"

#include "formats/events/event.h"
#include "formats/example/example.h"
#include "formats/io/encoding.h"
#include "formats/table/zstd_decoder.h"
#include "formats/tfrecord/file_kind.h"
#include "formats/tfrecord/tfrecord.h"

namespace exampled {
namespace {

// A stream of TFRecords is known by its first header, with no wait for more.
constexpr size_t kTfRecordHeaderBytes = 12;
constexpr size_t kTextSampleBytes = 4096;

bool StartsLikeJson(std::string_view text) {
  const auto skip_space = [&] {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n\xef\xbb\xbf"), text.size()));
  };
  // The JSON reader explains that comments and code fences do not belong there.
  for (skip_space(); text.starts_with('#') || text.starts_with("//") || text.starts_with("/*") ||
                     text.starts_with("```");
       skip_space())
    text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
  // A header may start with a bracket too, as in [time],[speed], and a row with a GUID in braces.
  const char bracket = text.empty() ? '\0' : text[0];
  if (bracket != '{' && bracket != '[') return false;
  text.remove_prefix(1);
  skip_space();
  if (bracket == '{') return text.find_first_of(":'\"") <= text.find('}') || text.starts_with('}');
  return text.empty() ||
         std::string_view("{[]\"-0123456789").find(text[0]) != std::string_view::npos;
}

StatusOr<FileFormat> Prepare(Input& input, std::optional<FileFormat> format,
                             const std::string& encoding) {
  RETURN_IF_ERROR(input.Fill(kTfRecordHeaderBytes).status());
  if (!StartsWithTfRecordHeader(input.buffered())) {
    if (GuessCompression(input.buffered()) == Compression::kGzip) {
      input.DecodeWith(MakeInflater(Compression::kGzip));
    } else if (StartsLikeZstd(input.buffered())) {
      input.DecodeWith(MakeZstdDecoder());
    }
    RETURN_IF_ERROR(input.Fill(kTfRecordHeaderBytes).status());
  }
  const bool is_tfrecord = input.buffered().empty() || StartsWithTfRecordHeader(input.buffered());
  if (format ? format == FileFormat::kTfRecord : is_tfrecord) return FileFormat::kTfRecord;

  if (is_tfrecord && !input.buffered().empty())
    return InvalidArgument("this is a TFRecord file, which --format says it is not");
  if (!EncodingByMark(input.buffered()).empty()) {
    RETURN_IF_ERROR(DecodeByMark(input));
  } else if (!encoding.empty() && !input.buffered().starts_with(kUtf8Mark)) {
    input.DecodeWith(MakeTextDecoder(encoding));
  }
  RETURN_IF_ERROR(input.Fill(kTextSampleBytes).status());
  const std::string_view start = input.buffered().substr(0, kTextSampleBytes);
  if (format) return *format;
  if (MayBeTable(start)) return StartsLikeJson(start) ? FileFormat::kJson : FileFormat::kCsv;
  if (start.size() >= 4 && (start[0] == 0) != (start[1] == 0) &&
      (start[0] == 0) == (start[2] == 0) && (start[1] == 0) == (start[3] == 0))
    return InvalidArgument(
        "this seems to be UTF-16 with no byte-order mark. Give --encoding UTF-16{}",
        start[0] == 0 ? "BE" : "LE");
  return FileFormat::kTfRecord;
}

}  // namespace

StatusOr<FileFormat> PrepareDataFile(Input& input, std::optional<FileFormat> format,
                                     const std::string& encoding) {
  StatusOr<FileFormat> found = Prepare(input, format, encoding);
  RETURN_IF_ERROR(Annotate(found.status(), input.name()));
  return found;
}

std::string_view GuessOtherRecordKind(std::string_view record) {
  bool has_features = false;
  bool has_examples = false;
  // Where an example's features are, a list has examples. Each key is then a whole feature.
  ForEachFeature(record, [&](std::string_view key, const FeatureView& feature) {
    has_features = true;
    has_examples |= feature.kind() == FeatureKind::kNone && key.starts_with(char{Tag(1)}) &&
                    key.find(char{Tag(2)}) != std::string_view::npos;
  });
  if (has_examples)
    return "ranking lists (ExampleListWithContext), whose examples have to be unpacked first";
  if (has_features || !ValidateExample(record).ok() || HasFeatureLists(record)) return "";
  if (tf::Event event; ParseEvent(record, event) && (event.wall_time() != 0 || event.step() != 0))
    return "a TensorBoard event file, which `examplectl events` reads";
  for (FieldReader field(record); field.Next();) {
    if (!field.bytes().empty())
      return "a file of some other protobuf message, since its first record has no features";
  }
  return "";
}

}  // namespace exampled
