#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "base/bytes.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/ingest.h"
#include "formats/tfrecord/shard_paths.h"
#include "formats/tfrecord/tfrecord.h"

namespace exampled::cli {
namespace {

struct Options {
  std::vector<std::string> files;
  bool skip_invalid = false;
  std::string source;
  bool again = false;
};

// The offset that an import records for its source: how many records it has read, and their digest.
// The daemon stores these bytes, so the layout of the first two fields must never change.
struct SourceOffset {
  uint64_t records = 0;
  uint64_t digest = 0;
  // The remaining fields locate the record in the input, for error messages.
  uint64_t index = 0;
  uint64_t offset = 0;
  uint32_t file = 0;
  uint32_t compressed = 0;

  static SourceOffset From(std::string_view bytes) {
    return bytes.size() == sizeof(SourceOffset) ? Load<SourceOffset>(bytes.data()) : SourceOffset{};
  }
  std::string_view bytes() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }

  void Advance(const TfRecord& record) {
    ++records;
    digest = Mix64(digest + records) ^ (record.length << 32 | record.crc);
    index = record.index;
    offset = record.offset;
  }
};

// The state of one run of the `import` command.
class Importer {
 public:
  Importer(Context& context, Client& client, const Options& options)
      : options_(options), ingest_(context, client, options.skip_invalid) {}

  // Imports the files, one after another, as a single source.
  Status Import(const std::vector<std::string>& files, const std::string& source) {
    const auto namer = [&files](std::string_view bytes) {
      const SourceOffset at = SourceOffset::From(bytes);
      return TfRecordLocation(files[at.file] == "-" ? "standard input" : Printable(files[at.file]),
                              at.index, at.offset, at.compressed != 0);
    };
    ASSIGN_OR_RETURN(const std::string stored, ingest_.Begin(source, namer));
    done_ = options_.again ? SourceOffset{} : SourceOffset::From(stored);
    offset_ = {};
    Status status;
    for (; status.ok() && offset_.file < files.size(); ++offset_.file) {
      status = ImportFile(files[offset_.file]);
    }
    if (Changed() && (status.ok() || offset_.records == done_.records)) {
      return FailedPrecondition(
          "{} does not begin with the {} imported from it before; use --again to import all of it",
          Quote(source), Plural(done_.records, "record"));
    }
    earlier_ += done_.records;
    return ingest_.End(status);
  }

  Status Report() {
    if (earlier_ != 0)
      Say(fmt::format("passed over {} imported before", Plural(earlier_, "record")));
    return ingest_.Report();
  }

 private:
  bool Changed() const {
    return offset_.records < done_.records ||
           (offset_.records == done_.records && offset_.digest != done_.digest);
  }

  Status ImportFile(const std::string& path) {
    ASSIGN_OR_RETURN(Input input, Input::Open(path));
    ASSIGN_OR_RETURN(TfRecordReader reader,
                     TfRecordReader::Open(std::move(input), kMaxExampleBytes));
    offset_.compressed = reader.compression() != Compression::kNone;
    Progress progress("importing", true);
    while (reader.Next()) {
      const TfRecord& record = reader.record();
      offset_.Advance(record);
      if (offset_.records == done_.records && Changed()) return Aborted("the file has changed");
      if (offset_.records > done_.records) {
        RETURN_IF_ERROR(record.problem.ok() ? ingest_.Add({record.data}, offset_.bytes())
                                            : ingest_.Reject(record.problem, offset_.bytes()));
      }
      if (record.index % 64 == 0) {
        progress.Update(record.index, reader.input().raw_offset(), reader.input().raw_size());
      }
    }
    return reader.status();
  }

  const Options& options_;
  Ingest ingest_;
  SourceOffset done_;
  SourceOffset offset_;
  uint64_t earlier_ = 0;
};

// Returns the source name for a file, which is its canonical path. A pipe gets an empty name,
// because a later run could not recognize it.
std::string SourceOf(const std::string& path) {
  std::error_code error;
  if (path == "-" || !std::filesystem::is_regular_file(path, error)) return "";
  return std::filesystem::canonical(path, error);
}

Status Run(Context& context, const Options& options) {
  // Check every file first, so that a typo in the last name does not leave the others imported.
  std::vector<std::string> files;
  for (const std::string& pattern : options.files) {
    ASSIGN_OR_RETURN(const std::vector<std::string> shards, ExistingShardPaths(pattern));
    for (const std::string& path : shards) {
      if (path != "-" && ::access(path.c_str(), R_OK) != 0)
        return SystemError(errno, Printable(path));
      files.push_back(path);
    }
  }
  ASSIGN_OR_RETURN(Client client, context.Connect());
  Importer importer(context, client, options);
  if (!options.source.empty()) {
    RETURN_IF_ERROR(importer.Import(files, options.source));
  } else {
    for (const std::string& path : files) RETURN_IF_ERROR(importer.Import({path}, SourceOf(path)));
  }
  return importer.Report();
}

}  // namespace

void AddImport(Command& root) {
  static Options options;
  root.Subcommand("import", "Store the records of TFRecord files")
      .Collection()
      .Arguments("FILE", options.files,
                 "Plain, gzip or zlib; NAME@N for N shards; - for standard input")
      .Flag("--skip-invalid", options.skip_invalid,
            "Count bad records and go on, instead of stopping")
      .Option("--source", "NAME", Text(options.source),
              "Know the files, taken together, by this name instead of by their paths")
      .Flag("--again", options.again, "Import from the start, whatever was imported before")
      .Json()
      .Details(
          "The same import again, after a crash or after a file has grown, stores only the "
          "rest.\n\n"
          "Example:\n  examplectl import images train.tfrecord@16")
      .Run([](Context& context) { return Run(context, options); });
}

}  // namespace exampled::cli
