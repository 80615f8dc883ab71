#include <algorithm>
#include <cerrno>
#include <limits>

#include "base/files.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/export_folder.h"
#include "cli/interrupt.h"
#include "cli/pending_file.h"
#include "cli/record_output.h"
#include "cli/selection_options.h"
#include "formats/example/identity_feature.h"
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
  std::string origin;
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
  uint64_t missed = 0;
  ReportMissed(reader, missed);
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

StatusOr<Reader> StartReading(Context& context, const Options& options, Client& client) {
  ASSIGN_OR_RETURN(Reader reader,
                   client.ReadWithOrigin(options.origin, context.collection, options.selection,
                                         {.limit = options.limit}, options.ordering));
  RETURN_IF_ERROR(CheckWindows(reader, RecordFormat::kTfRecord));
  return reader;
}

// Writes up to `share` records to a file, and adds them to `records`.
Status WriteFile(const Options& options, Reader& reader, int fd, const std::string& name,
                 uint64_t share, uint64_t& records) {
  const bool gzip = options.gzip || options.path.ends_with(".gz");
  Output out(fd, Printable(name), gzip ? Compression::kGzip : Compression::kNone);
  Progress progress("exporting", true);
  for (const RecordView* record = nullptr; share > 0 && (record = reader.Next()) != nullptr;
       --share) {
    const std::string_view example = record->example.value_or("");
    RETURN_IF_ERROR(options.origin.empty()
                        ? WriteTfRecord(example, out)
                        : WriteTfRecord(WithIdentityFeature(example, record->producer_token), out));
    if (++records % 64 == 0) progress.Update(records, records, Total(reader));
  }
  RETURN_IF_ERROR(reader.status());
  return out.Close();
}

Status ExportToFiles(Context& context, const Options& options) {
  ASSIGN_OR_RETURN(const std::vector<std::string> paths, ShardPaths(options.path));
  ASSIGN_OR_RETURN(Client client, context.Connect());
  ASSIGN_OR_RETURN(const uint64_t expected, Expected(context, options, client, paths.size()));
  ASSIGN_OR_RETURN(Reader reader, StartReading(context, options, client));
  const Interrupt interrupt([&reader] { reader.Cancel(); });
  std::vector<PendingFile> files;
  uint64_t records = 0;
  for (const std::string& path : paths) {
    ASSIGN_OR_RETURN(PendingFile file, PendingFile::Create(path));
    // Each file takes the next run of records, so that the files in order keep the records' order.
    const uint64_t files_left = paths.size() - files.size();
    const uint64_t left = expected - records;
    const uint64_t share =
        files_left == 1 ? kAll : left / files_left + (left % files_left != 0 ? 1 : 0);
    RETURN_IF_ERROR(WriteFile(options, reader, file.fd(), path, share, records));
    RETURN_IF_ERROR(file.Finish());
    files.push_back(std::move(file));
  }
  for (PendingFile& file : files) RETURN_IF_ERROR(file.Publish());
  RETURN_IF_ERROR(SyncParent(paths.front()));
  if (options.commit) {
    RETURN_IF_ERROR(Annotate(reader.Commit(), "the files are written, but the commit failed"));
  }
  return Report(context, paths, records, reader);
}

Status ExportToFolder(Context& context, const Options& options) {
  const Selection& selection = options.selection;
  if (selection.cursor.empty() || selection.shard || selection.replay || selection.epochs ||
      !options.ordering.balance.empty() || options.ordering.rehearse) {
    return context.UsageError(
        "an export into a folder needs --cursor, and takes neither --shard nor an option that "
        "repeats records");
  }
  ASSIGN_OR_RETURN(Client client, context.Connect());
  RETURN_IF_ERROR(Expected(context, options, client, 1).status());
  ASSIGN_OR_RETURN(ExportFolder folder, ExportFolder::Lock(options.path));
  ASSIGN_OR_RETURN(Reader reader, StartReading(context, options, client));
  RETURN_IF_ERROR(folder.Recover(reader));
  const Interrupt interrupt([&reader] { reader.Cancel(); });
  ASSIGN_OR_RETURN(const Descriptor draft, folder.CreateDraft());
  uint64_t records = 0;
  Status status = WriteFile(options, reader, draft.get(), folder.draft(), kAll, records);
  if (status.ok() && ::fsync(draft.get()) != 0)
    status = SystemError(errno, "cannot write " + Printable(folder.draft()));
  if (!status.ok() || records == 0) folder.DiscardDraft();
  RETURN_IF_ERROR(status);
  if (records == 0) {
    RETURN_IF_ERROR(reader.Commit());
    return Report(context, {}, 0, reader);
  }
  const std::string& name = options.origin.empty() ? context.collection : options.origin;
  ASSIGN_OR_RETURN(const std::string file,
                   folder.Publish(reader, name, options.gzip ? ".tfrecord.gz" : ".tfrecord"));
  return Report(context, {file}, records, reader);
}

Status Run(Context& context, const Options& options) {
  if (options.commit && options.selection.cursor.empty()) {
    return context.UsageError("--commit needs --cursor");
  }
  if (options.path == "-")
    return context.UsageError("for standard output, use read --format tfrecord");
  return ExportFolder::IsNamedBy(options.path) ? ExportToFolder(context, options)
                                               : ExportToFiles(context, options);
}

}  // namespace

void AddExport(Command& root) {
  static Options options;
  Command command = root.Subcommand("export", "Write records to TFRecord files")
                        .Collection()
                        .Argument("PATH", Text(options.path),
                                  "A file, PATH@N for PATH-00000-of-0000N..., or FOLDER/");
  AddSelection(command, options.selection);
  AddOrdering(command, options.ordering);
  AddOrigin(command, options.origin);
  command.Option("--limit", "N", Number(options.limit), "Stop after this many records")
      .Flag("--gzip", options.gzip, "Compress; a PATH that ends in .gz does so too")
      .Flag("--commit", options.commit, "Move the cursor once the files are safely on disk")
      .Json()
      .Details(
          "Each file is whole or absent, and replaces any of its name. An export into a folder "
          "needs\n"
          "--cursor, and always commits. It puts what is new into a file with a new name.\n\n"
          "Examples:\n  examplectl export clicks train.tfrecord@4 --where 'bucket(100) < 90'\n"
          "  examplectl export clicks outbox/ --cursor upload --origin robot-7")
      .Run([](Context& context) { return Run(context, options); });
}

}  // namespace exampled::cli
