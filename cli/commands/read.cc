#include <cerrno>

#include "cli/commands/commands.h"
#include "cli/interrupt.h"
#include "cli/pending_file.h"
#include "cli/pipe_watch.h"
#include "cli/record_output.h"
#include "cli/schema_file.h"
#include "cli/selection_options.h"
#include "formats/tensor/tensor_parser.h"

namespace exampled::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

struct Options {
  Selection selection;
  Ordering ordering;
  std::optional<uint64_t> limit;
  std::optional<uint64_t> batch;
  RecordFormat format = RecordFormat::kJsonLines;
  bool commit = false;
  std::string origin;
  std::string token_file;
  std::string state_file;
  bool tensors = false;
  std::string schema_file;
  bool skip_invalid = false;
  bool refresh = false;
  std::optional<uint64_t> min_records;

  bool saves_progress() const { return commit || !token_file.empty(); }
};

// Syncs the output, and then saves the reader's token and commits its cursor, as the options ask.
// Every record that the reader has returned must have been written already.
Status SaveProgress(const Options& options, ReadState& reader) {
  if (!options.saves_progress() || reader.token().empty()) return OkStatus();
  // Pipes and terminals cannot be synced.
  if (::fdatasync(STDOUT_FILENO) != 0 && errno != EINVAL && errno != EROFS) {
    return SystemError(errno, "cannot sync standard output");
  }
  if (!options.token_file.empty()) RETURN_IF_ERROR(ReplaceFile(options.token_file, reader.token()));
  return options.commit ? reader.Commit() : OkStatus();
}

// Writes the next batch. Returns its number of records, or nullopt when the read has ended.
StatusOr<std::optional<size_t>> WriteBatch(Reader& reader, RecordOutput& out) {
  const auto batch = reader.NextBatch();
  if (!batch) return std::nullopt;
  const size_t length = reader.window_length();
  RETURN_IF_ERROR(length == 0 ? out.Write(*batch) : out.WriteWindows(*batch, length));
  return batch->size() / std::max<size_t>(length, 1);
}

StatusOr<std::optional<size_t>> WriteBatch(TensorReader& reader, Output& out) {
  const TensorBatch* batch = reader.Next();
  if (batch == nullptr) {
    if (reader.skipped() != 0)
      Say(fmt::format("skipped {} that did not fit", Plural(reader.skipped(), "record")));
    return std::nullopt;
  }
  std::string line;
  AppendTensorsJson(batch->token, batch->tensors, line);
  RETURN_IF_ERROR(out.Write(line += '\n'));
  return batch->rows;
}

template <typename AnyReader, typename AnyOutput>
Status Copy(Context& context, const Options& options, AnyReader& reader, AnyOutput& out) {
  const bool follow = options.selection.follow;
  if (!options.state_file.empty()) {
    RETURN_IF_ERROR(ReplaceFile(options.state_file, reader.cursor_state().value_or("")));
  }
  if (!options.token_file.empty() && !reader.token().empty())
    RETURN_IF_ERROR(ReplaceFile(options.token_file, reader.token()));
  std::optional<Interrupt> interrupt;
  if (options.saves_progress()) interrupt.emplace([&reader] { reader.Cancel(); });
  std::optional<PipeWatch> watch;
  if (follow) watch.emplace(reader, context.reader_left);

  Progress progress("reading", ::isatty(STDOUT_FILENO) == 0);
  uint64_t records = 0;
  uint64_t missed = 0;
  for (Clock::time_point save_at = Clock::now();;) {
    ASSIGN_OR_RETURN(const std::optional<size_t> written, WriteBatch(reader, out));
    if (!written) break;
    RETURN_IF_ERROR(context.out.Flush());
    // Saving costs a sync, so it is rate-limited. With --follow it happens after every batch,
    // because the next one may be hours away.
    if (follow || Clock::now() >= save_at) {
      RETURN_IF_ERROR(SaveProgress(options, reader));
      save_at = Clock::now() + 250ms;
    }
    if (follow) ReportMissed(reader, missed);
    records += *written;
    progress.Update(records, records, Total(reader));
  }
  ReportMissed(reader, missed);
  const Status kept = SaveProgress(options, reader);
  return reader.status().ok() ? kept : reader.status();
}

// Returns why the options cannot be combined, or an empty string if they can.
std::string_view Conflict(const Options& options) {
  const bool binary = options.format == RecordFormat::kTfRecord;
  if (options.selection.cursor.empty() && options.commit) return "--commit needs --cursor";
  if (options.selection.cursor.empty() && !options.state_file.empty())
    return "--save-state needs --cursor";
  if (!options.tensors && (options.skip_invalid || !options.schema_file.empty())) {
    return "--schema and --skip-invalid need --tensors";
  }
  if (options.tensors && options.format != RecordFormat::kJsonLines)
    return "--tensors gives JSON, not TFRecord or CSV";
  if (options.tensors && !options.origin.empty()) return "--origin is for records, not --tensors";
  if (binary && ::isatty(STDOUT_FILENO) != 0)
    return "TFRecord is binary; send it to a file or a pipe";
  return {};
}

// Fills in the fields that ReadOptions and TensorOptions have in common.
template <typename AnyOptions>
AnyOptions Common(const Options& options) {
  AnyOptions read{.limit = options.limit,
                  .refresh = options.refresh,
                  .min_records = options.min_records.value_or(0)};
  read.batch_records = options.batch.value_or(read.batch_records);
  return read;
}

// Shows the output the records that are there now. It commits nothing, so a cursor stays where it
// is.
Status Preview(Client& client, std::string_view collection, Options options, RecordOutput& out) {
  constexpr uint64_t kOfEndlessRead = 1'000'000;
  const bool follow = std::exchange(options.selection.follow, false);
  StatusOr<Reader> reader = client.ReadWithOrigin(options.origin, collection, options.selection,
                                                  Common<ReadOptions>(options), options.ordering);
  if (follow && absl::IsNotFound(reader.status())) return OkStatus();
  RETURN_IF_ERROR(reader.status());
  RETURN_IF_ERROR(CheckWindows(*reader, options.format));
  Progress progress("looking at", true);
  uint64_t records = 0;
  while (reader->cardinality() != kInfiniteCardinality || records < kOfEndlessRead) {
    const auto batch = reader->NextBatch();
    if (!batch) break;
    RETURN_IF_ERROR(out.Preview(*batch));
    records += batch->size();
    progress.Update(records, records, Total(*reader));
  }
  return reader->status();
}

Status Run(Context& context, Options& options) {
  if (!Conflict(options).empty()) return context.UsageError(Conflict(options));
  ASSIGN_OR_RETURN(Client client, context.Connect());
  if (!options.tensors) {
    RecordOutput out(context, options.format, !options.origin.empty());
    if (out.needs_preview()) {
      RETURN_IF_ERROR(Preview(client, context.collection, options, out));
      options.refresh = false;
    }
    ASSIGN_OR_RETURN(Reader reader,
                     client.ReadWithOrigin(options.origin, context.collection, options.selection,
                                           Common<ReadOptions>(options), options.ordering));
    RETURN_IF_ERROR(CheckWindows(reader, options.format));
    return Copy(context, options, reader, out);
  }
  auto read = Common<TensorOptions>(options);
  read.skip_invalid = options.skip_invalid;
  if (!options.schema_file.empty()) {
    ASSIGN_OR_RETURN(read.schema, ReadSchemaFile(options.schema_file));
  }
  ASSIGN_OR_RETURN(TensorReader reader, client.ReadTensors(context.collection, options.selection,
                                                           read, {}, options.ordering));
  return Copy(context, options, reader, context.out);
}

}  // namespace

void AddRead(Command& root) {
  static Options options;
  Command command = root.Subcommand("read", "Write records to standard output").Collection();
  AddSelection(command, options.selection);
  AddOrdering(command, options.ordering);
  AddFormat(command, options.format);
  AddOrigin(command, options.origin);
  command.Option("--limit", "N", Number(options.limit), "Stop after this many records")
      .Option("--batch", "N", Number(options.batch, 1, kMaxBatchRecords),
              "Records in a batch. Default: 256")
      .Flag("--commit", options.commit,
            "Move the cursor past what was written out, which a pipe may still hold")
      .Option("--save-token", "FILE", Text(options.token_file),
              "Keep in FILE the token after what was written out; at the end, the end token")
      .Option("--save-state", "FILE", Text(options.state_file),
              "First write the cursor's state to FILE, which is empty if it has none")
      .Flag("--tensors", options.tensors,
            "A line for each batch, parsed by the collection's schema")
      .Option("--schema", "FILE", Text(options.schema_file), "Parse by this schema instead")
      .Flag("--skip-invalid", options.skip_invalid,
            "Count records that do not fit the schema, and go on")
      .Flag("--refresh", options.refresh, "First run the collection's workers")
      .Option("--min-records", "N", Number(options.min_records),
              "Fail, giving nothing, if there are fewer")
      .Details(
          "Every record comes with a token, and --after that token goes on right after it.\n\n"
          "Examples:\n  examplectl read clicks --limit 3\n"
          "  examplectl read clicks --cursor nightly --shuffle 7 --commit\n"
          "  examplectl read clicks --balance label --shuffle 7")
      .Run([](Context& context) { return Run(context, options); });
}

}  // namespace exampled::cli
