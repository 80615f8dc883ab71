#include "cli/import/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include <exampled/limits.h>

#include "cli/terminal.h"
#include "formats/example/identity_feature.h"
#include "formats/io/output.h"
#include "formats/table/csv_rows.h"
#include "formats/table/json_rows.h"
#include "formats/tfrecord/tfrecord.h"

namespace exampled::cli {
namespace {

constexpr int kMaxNotes = 10;
constexpr uint64_t kRecordsPerUpdate = 64;

Status NothingStored(const Status& status) {
  return status.ok()
             ? status
             : ErrorKind{status.code()}("{}.\nNothing of that table is stored.", Message(status));
}

// Passes bytes on, and keeps a copy of them.
class Tee : public Input::Decoder {
 public:
  explicit Tee(Output& copy) : copy_(copy) {}

  StatusOr<size_t> Decode(Input& from, std::span<char> to) override {
    RETURN_IF_ERROR(from.Fill(1).status());
    const size_t bytes = from.buffered().copy(to.data(), to.size());
    from.Consume(bytes);
    RETURN_IF_ERROR(copy_.Write({to.data(), bytes}));
    return bytes;
  }

 private:
  Output& copy_;
};

}  // namespace

std::string RecordPlace::Text(const std::string& path) const {
  const std::string name = path == "-" ? "standard input" : Printable(path);
  if (kind == Kind::kLine) return fmt::format("{}: the record at line {}", name, Commas(offset));
  return TfRecordLocation(name, index, offset, kind == Kind::kDecompressedByte);
}

ImportFiles::ImportFiles(const std::vector<std::string>& paths, FileOptions options,
                         ColumnSettings settings)
    : options_(std::move(options)), columns_(std::move(settings)) {
  for (const std::string& path : paths) {
    std::error_code unknown;
    files_.push_back({path, path != "-" && std::filesystem::is_regular_file(path, unknown)});
    pipes_left_ += !files_.back().is_regular;
  }
}

Status ImportFiles::Survey() {
  for (File& file : files_) {
    if (!file.is_regular) continue;
    ASSIGN_OR_RETURN(Input input, Input::Open(file.path));
    ASSIGN_OR_RETURN(const FileFormat format,
                     PrepareDataFile(input, options_.format, options_.encoding));
    if (format != FileFormat::kTfRecord)
      RETURN_IF_ERROR(NothingStored(SurveyTable(file, std::move(input), format)));
  }
  return NothingStored(SettleKinds());
}

Status ImportFiles::Read(size_t index, Visitor visit) {
  File& file = files_[index];
  ASSIGN_OR_RETURN(Input input, Input::Open(file.path));
  ASSIGN_OR_RETURN(const FileFormat format,
                   PrepareDataFile(input, options_.format, options_.encoding));
  pipes_left_ -= !file.is_regular;
  if (format == FileFormat::kTfRecord) return ReadTfRecords(std::move(input), visit);
  if (!file.is_regular) return ReadPipedTable(file, std::move(input), format, visit);
  return ReadTable(file, std::move(input), format, visit);
}

StatusOr<std::unique_ptr<RowReader>> ImportFiles::OpenTable(Input input, FileFormat format,
                                                            Notify notify) {
  return format == FileFormat::kCsv
             ? OpenCsv(std::move(input), options_.csv, columns_, std::move(notify))
             : OpenJsonTable(std::move(input), columns_, std::move(notify));
}

Status ImportFiles::SurveyTable(File& file, Input input, FileFormat format) {
  // A folder may have thousands of files that are all written in one way.
  const auto note = [this](std::string_view text) {
    if (notes_ <= kMaxNotes)
      Say(notes_++ < kMaxNotes ? text : "further notes on the files are not shown");
  };
  ASSIGN_OR_RETURN(const auto rows, OpenTable(std::move(input), format, note));
  Progress progress("looking at", true, "row");
  while (rows->Next()) {
    if (const Status fit = columns_.Observe(rows->row()); !fit.ok())
      return InvalidArgument("{}. With --skip-invalid, such rows are left out", Message(fit));
    if (++file.rows % kRecordsPerUpdate == 0)
      progress.Update(file.rows, rows->input().raw_offset(), rows->input().raw_size());
  }
  return rows->status();
}

Status ImportFiles::SettleKinds() {
  if (pipes_left_ == 0) RETURN_IF_ERROR(columns_.CheckNames());
  return columns_.Settle(Say);
}

Status ImportFiles::ReadTable(const File& file, Input input, FileFormat format, Visitor visit) {
  ASSIGN_OR_RETURN(const auto rows,
                   OpenTable(std::move(input), format, [](std::string_view /*said_before*/) {}));
  Progress progress("importing", true);
  for (uint64_t index = 0; index < file.rows && rows->Next(); ++index) {
    const Row& row = rows->row();
    ASSIGN_OR_RETURN(const bool more, visit({columns_.Encode(row),
                                             row.checksum,
                                             {index, row.line, RecordPlace::Kind::kLine},
                                             &row}));
    if (!more) break;
    if (index % kRecordsPerUpdate == 0) progress.Update(index, index, file.rows);
  }
  return rows->status();
}

Status ImportFiles::ReadPipedTable(File& file, Input input, FileFormat format, Visitor visit) {
  // The copy is a file with no name. /tmp is often memory, so the default is /var/tmp.
  const char* const chosen = std::getenv("TMPDIR");
  const std::string folder = chosen != nullptr && *chosen != '\0' ? chosen : "/var/tmp";
  const std::string name = fmt::format("its copy in {} (set by $TMPDIR)", Printable(folder));
  const std::string input_name = input.name();
  std::string path = folder + "/examplectl-XXXXXX";
  Descriptor spool(::mkostemp(path.data(), O_CLOEXEC));
  if (!spool || ::unlink(path.c_str()) != 0) return Annotate(SystemError(errno, name), input_name);
  Output copy(spool.get(), name);
  input.DecodeWith(std::make_unique<Tee>(copy));
  RETURN_IF_ERROR(SurveyTable(file, std::move(input), format));
  RETURN_IF_ERROR(Annotate(copy.Flush(), input_name));
  RETURN_IF_ERROR(SettleKinds());
  if (::lseek(spool.get(), 0, SEEK_SET) != 0) return Annotate(SystemError(errno, name), input_name);
  Input second(std::move(spool), input_name);
  return ReadTable(file, std::move(second), format, visit);
}

Status ImportFiles::ReadTfRecords(Input input, Visitor visit) const {
  ASSIGN_OR_RETURN(TfRecordReader reader, TfRecordReader::Open(std::move(input), kMaxExampleBytes,
                                                               kMaxIdentityFeatureBytes));
  const auto kind =
      reader.input().is_decoded() ? RecordPlace::Kind::kDecompressedByte : RecordPlace::Kind::kByte;
  Progress progress("importing", true);
  while (reader.Next()) {
    const TfRecord& record = reader.record();
    const std::string_view other =
        record.index == 0 && !options_.force ? GuessOtherRecordKind(record.data) : "";
    if (!other.empty()) {
      return InvalidArgument(
          "{} does not hold examples: it seems to be {}. With --force, its records are stored all "
          "the same",
          reader.input().name(), other);
    }
    ASSIGN_OR_RETURN(
        const bool more,
        visit({record.problem.ok() ? StatusOr<RecordView>(WithoutIdentityFeature(record.data))
                                   : record.problem,
               record.length << 32 | record.crc,
               {record.index, record.offset, kind}}));
    if (!more) break;
    if (record.index % kRecordsPerUpdate == 0)
      progress.Update(record.index, reader.input().raw_offset(), reader.input().raw_size());
  }
  return reader.status();
}

}  // namespace exampled::cli
