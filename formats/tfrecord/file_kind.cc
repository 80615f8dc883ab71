#include "formats/tfrecord/file_kind.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "formats/io/encoding.h"
#include "formats/tfrecord/tfrecord.h"

namespace exampled {
namespace {

using std::string_view_literals::operator""sv;

// The magic bytes that identify a file format, and their offset in the file.
struct Signature {
  std::string_view bytes;
  std::string_view kind;
  size_t offset = 0;
};

constexpr Signature kSignatures[] = {
    {"version https://git-lfs", "a Git LFS pointer; fetch the real file with `git lfs pull`"},
    {"/annex/objects/", "a git-annex pointer; fetch the real file with `git annex get`"},
    {"[Content_Types].xml", "a spreadsheet or another office document; save it as CSV", 30},
    {"\xd0\xcf\x11\xe0", "a spreadsheet or another office document; save it as CSV"},
    {"PK\x03\x04", "a zip archive; unpack it first, or save it as CSV if it is a spreadsheet"},
    {"ustar", "a tar archive; unpack it first", 257},
    {"7z\xbc\xaf", "a 7z archive; unpack it first"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd; decompress it first"},
    {"\xfd\x37zXZ", "compressed with xz; decompress it first"},
    {"\x04\x22\x4d\x18", "compressed with lz4; decompress it first"},
    {"1AY&SY", "compressed with bzip2; decompress it first", 4},
    {"PAR1", "a Parquet file, which `python -m exampled import` reads"},
    {"ARROW1", "an Arrow file"},
    {"Obj\x01", "an Avro file"},
    {"\x83\xaf\x70\xd1\x0d\x88\x4a\x3f", "a Riegeli or ArrayRecord file"},
    {"\x89HDF", "an HDF5 file"},
    {"\x93NUMPY", "a NumPy array"},
    {"SQLite format 3\0"sv, "a SQLite database"},
    {"\x89PNG", "a PNG image"},
    {"\xff\xd8\xff", "a JPEG image"},
    {"%PDF-", "a PDF document"},
    {"\xff\xfe\0\0"sv, "UTF-32 text"},
    {"\xff\xfe", "UTF-16 text"},
    {"\xfe\xff", "UTF-16 text"},
};

constexpr size_t kSampleBytes = 512;

bool IsControl(char c) {
  return static_cast<uint8_t>(c) < ' ' && c != '\t' && c != '\n' && c != '\r';
}

std::string_view WithoutLeadingSpace(std::string_view text) {
  if (text.starts_with(kUtf8Mark)) text.remove_prefix(kUtf8Mark.size());
  return text.substr(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
}

std::string_view GuessTextKind(std::string_view text) {
  text = WithoutLeadingSpace(text);
  if (text.starts_with('{') || text.starts_with('['))
    return "JSON, which `examplectl append` reads";
  if (text.starts_with('<')) return "HTML or XML, such as the error page of a failed download";
  if (text.starts_with("features {")) return "an example in protobuf's text format";
  const std::string_view line = text.substr(0, text.find('\n'));
  return line.find_first_of(",;\t") != std::string_view::npos
             ? "CSV or other delimited text, which `examplectl import` reads"
             : "text";
}

}  // namespace

bool LooksLikeText(std::string_view start) {
  const std::string_view sample = start.substr(0, kSampleBytes);
  return !sample.empty() && std::ranges::none_of(sample, IsControl);
}

bool MayBeTable(std::string_view start) {
  // A power cut may leave zeros after a log's last line.
  if (const size_t last = start.find_last_not_of('\0');
      last != std::string_view::npos && start[last] == '\n')
    start = start.substr(0, last + 1);
  start = WithoutLeadingSpace(start);
  for (const std::string_view other : {"<?", "<!", "<html", "<HTML", "features {",
                                       "version https://git-lfs", "/annex/objects/", "%PDF-"}) {
    if (start.starts_with(other)) return false;
  }
  if (start.empty() || LooksLikeText(start)) return true;
  // Loggers leave a few control characters in cells, such as colour codes, but not in the first
  // line.
  const std::string_view first_line = start.substr(0, start.find_first_of("\r\n"));
  return LooksLikeText(first_line) && first_line.find_first_of(",;\t|") != std::string_view::npos &&
         10 * std::ranges::count_if(start, IsControl) < std::ssize(start) &&
         GuessFileKind(start).empty();
}

std::string_view GuessFileKind(std::string_view start) {
  if (StartsWithTfRecordHeader(start)) return "a TFRecord file, which `examplectl import` reads";
  for (const Signature& signature : kSignatures) {
    if (start.size() > signature.offset &&
        start.substr(signature.offset).starts_with(signature.bytes)) {
      return signature.kind;
    }
  }
  return LooksLikeText(start) ? GuessTextKind(start.substr(0, kSampleBytes)) : "";
}

}  // namespace exampled
