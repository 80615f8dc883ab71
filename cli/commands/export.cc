#include <algorithm>
#include <limits>

#include "base/files.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/interrupt.h"
#include "cli/pending_file.h"
#include "cli/record_output.h"
#include "cli/selection_options.h"
#include "formats/json/json_writer.h"
#include "formats/tfrecord/shard_paths.h"
#include "formats/tfrecord/tfrecord.h"

namespace exampled::cli {
namespace {

constexpr uint64_t kAll = std::numeric_limits<uint64_t>::max();

struct Options {
  std::string path;
  Selection selection;
  Ordering ordering;
  std::optional<uint64_t> limit;
  bool gzip = false;
  bool commit = false;
};

// Returns how many records are to be divided among the files. It scans the collection only if there
// are several files, which need an exact count.
StatusOr<uint64_t> Expected(Context& context, const Options& options, Client& client,
                            size_t files) {
  const CountLevel level = files > 1 ? CountLevel::kScan : CountLevel::kLow;
  ASSIGN_OR_RETURN(const int64_t count,
                   client.Count(context.collection, options.selection, level, options.ordering));
  if (count == kInfiniteCardinality && !options.limit) {
    return context.UsageError("this selection never ends; add --limit");
  }
  return std::min(count < 0 ? kAll : count, options.limit.value_or(kAll));
}

Status Report(Context& context, const std::vector<std::string>& paths, uint64_t records,
              const Reader& reader) {
  if (!context.json) {
    return context.PrintLine(fmt::format("exported {} to {}\nlast token: {}",
                                         Plural(records, "record"), Plural(paths.size(), "file"),
                                         reader.token()));
  }
  std::string text;
  JsonWriter json(text);
  json.BeginObject().Key("records").Uint(records).Key("token").Bytes(reader.token());
  json.Key("missed").Uint(reader.missed()).Key("files").BeginArray();
  for (const std::string& path : paths) json.Bytes(path);
  json.EndArray().EndObject();
  return context.PrintLine(text);
}

Status Run(Context& context, const Options& options) {
  if (options.commit && options.selection.cursor.empty()) {
    return context.UsageError("--commit needs --cursor");
  }
  if (options.path == "-")
    return context.UsageError("for standard output, use read --format tfrecord");
  ASSIGN_OR_RETURN(const std::vector<std::string> paths, ShardPaths(options.path));
  ASSIGN_OR_RETURN(Client client, context.Connect());
  ASSIGN_OR_RETURN(const uint64_t expected, Expected(context, options, client, paths.size()));
  ASSIGN_OR_RETURN(Reader reader, client.Read(context.collection, options.selection,
                                              {.limit = options.limit}, options.ordering));
  RETURN_IF_ERROR(CheckWindows(reader, RecordFormat::kTfRecord));
  const Interrupt interrupt([&reader] { reader.Cancel(); });
  const bool gzip = options.gzip || options.path.ends_with(".gz");

  std::vector<PendingFile> files;
  uint64_t records = 0;
  std::optional<Progress> progress(std::in_place, "exporting", true);
  for (const std::string& path : paths) {
    ASSIGN_OR_RETURN(PendingFile file, PendingFile::Create(path));
    Output out(file.fd(), Printable(path), gzip ? Compression::kGzip : Compression::kNone);
    // Each file takes the next run of records, so that the files in order keep the records' order.
    const uint64_t files_left = paths.size() - files.size();
    const uint64_t left = expected - records;
    uint64_t share = files_left == 1 ? kAll : left / files_left + (left % files_left != 0 ? 1 : 0);
    for (const RecordView* record = nullptr; share > 0 && (record = reader.Next()) != nullptr;
         --share) {
      RETURN_IF_ERROR(WriteTfRecord(record->example.value_or(""), out));
      if (++records % 64 == 0) progress->Update(records, records, Total(reader));
    }
    RETURN_IF_ERROR(reader.status());
    RETURN_IF_ERROR(out.Close());
    RETURN_IF_ERROR(file.Finish());
    files.push_back(std::move(file));
  }
  progress.reset();
  for (PendingFile& file : files) RETURN_IF_ERROR(file.Publish());
  RETURN_IF_ERROR(SyncParent(paths.front()));
  if (options.commit) {
    RETURN_IF_ERROR(Annotate(reader.Commit(), "the files are written, but the commit failed"));
  }
  uint64_t missed = 0;
  ReportMissed(reader, missed);
  return Report(context, paths, records, reader);
}

}  // namespace

void AddExport(Command& root) {
  static Options options;
  Command command =
      root.Subcommand("export", "Write records to TFRecord files")
          .Collection()
          .Argument("PATH", Text(options.path), "A file, or PATH@N for PATH-00000-of-0000N...");
  AddSelection(command, options.selection);
  AddOrdering(command, options.ordering);
  command.Option("--limit", "N", Number(options.limit), "Stop after this many records")
      .Flag("--gzip", options.gzip, "Compress; a PATH that ends in .gz does so too")
      .Flag("--commit", options.commit, "Move the cursor once the files are safely on disk")
      .Json()
      .Details(
          "Each file is whole or absent, and replaces any of its name.\n\n"
          "Example:\n  examplectl export clicks train.tfrecord@4 --where 'bucket(100) < 90'")
      .Run([](Context& context) { return Run(context, options); });
}

}  // namespace exampled::cli
