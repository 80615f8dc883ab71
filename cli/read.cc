#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <cerrno>
#include <thread>

#include "cli/commands.h"
#include "cli/interrupt.h"
#include "cli/pending_file.h"
#include "cli/record_output.h"
#include "cli/selection_options.h"

namespace exampled::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

struct Options {
  Selection selection;
  std::optional<uint64_t> limit;
  std::optional<uint64_t> batch;
  RecordFormat format = RecordFormat::kJsonLines;
  bool commit = false;
  std::string token_file;
  std::string state_file;

  bool keeps_place() const { return commit || !token_file.empty(); }
};

// Cancels a read once the pipe that it writes to has no reader. One that waits for records would
// otherwise find that out only when the next arrives.
class PipeWatch {
 public:
  PipeWatch(const Reader& reader, bool& left)
      : stop_(::eventfd(0, EFD_CLOEXEC)), thread_([this, &reader, &left] {
          std::array<pollfd, 2> polled{{{STDOUT_FILENO, 0}, {stop_.get(), POLLIN}}};
          while (::poll(polled.data(), polled.size(), -1) < 0 && errno == EINTR) {
          }
          left = (polled[0].revents & (POLLERR | POLLHUP)) != 0;
          if (left) reader.Cancel();
        }) {}
  PipeWatch(const PipeWatch&) = delete;
  ~PipeWatch() {
    ::eventfd_write(stop_.get(), 1);
    thread_.join();
  }

 private:
  Descriptor stop_;
  std::thread thread_;
};

// Notes that everything handed out so far has been written.
Status KeepPlace(const Options& options, Reader& reader) {
  if (!options.keeps_place() || reader.token().empty()) return OkStatus();
  // Pipes and terminals cannot be synced.
  if (::fdatasync(STDOUT_FILENO) != 0 && errno != EINVAL && errno != EROFS) {
    return SystemError(errno, "cannot sync standard output");
  }
  if (!options.token_file.empty()) RETURN_IF_ERROR(ReplaceFile(options.token_file, reader.token()));
  return options.commit ? reader.Commit() : OkStatus();
}

Status Copy(Context& context, const Options& options, Reader& reader) {
  Progress progress("reading", ::isatty(STDOUT_FILENO) == 0);
  uint64_t records = 0;
  uint64_t missed = 0;
  Clock::time_point keep_at = Clock::now();
  while (const auto batch = reader.NextBatch()) {
    RETURN_IF_ERROR(WriteRecords(*batch, options.format, context.out));
    RETURN_IF_ERROR(context.out.Flush());
    // Each time costs a sync. A follower's batch may be its last for hours, though.
    if (options.selection.follow || Clock::now() >= keep_at) {
      RETURN_IF_ERROR(KeepPlace(options, reader));
      keep_at = Clock::now() + 250ms;
    }
    if (options.selection.follow) TellMissed(reader, missed);
    records += batch->size();
    progress.Update(records, records, Total(reader));
  }
  TellMissed(reader, missed);
  const Status kept = KeepPlace(options, reader);
  return reader.status().ok() ? kept : reader.status();
}

Status Run(Context& context, const Options& options) {
  const Selection& selection = options.selection;
  if ((options.commit || !options.state_file.empty()) && selection.cursor.empty()) {
    return context.WrongCall(
        fmt::format("{} needs --cursor", options.commit ? "--commit" : "--save-state"));
  }
  if (options.format == RecordFormat::kTfRecord && ::isatty(STDOUT_FILENO) != 0) {
    return context.WrongCall("TFRecord is binary; send it to a file or a pipe");
  }
  ReadOptions read{.limit = options.limit};
  read.batch_records = options.batch.value_or(read.batch_records);
  ASSIGN_OR_RETURN(Client client, context.Connect());
  ASSIGN_OR_RETURN(Reader reader, client.Read(context.collection, selection, read));
  if (!options.state_file.empty()) {
    RETURN_IF_ERROR(ReplaceFile(options.state_file, reader.cursor_state().value_or("")));
  }
  std::optional<Interrupt> interrupt;
  if (options.keeps_place()) interrupt.emplace([&reader] { reader.Cancel(); });
  std::optional<PipeWatch> watch;
  if (selection.follow) watch.emplace(reader, context.reader_left);
  return Copy(context, options, reader);
}

}  // namespace

void AddRead(Command& root) {
  static Options options;
  Command command = root.Subcommand("read", "Write records to standard output").Collection();
  AddSelection(command, options.selection);
  AddFormat(command, options.format);
  command.Option("--limit", "N", Number(options.limit), "Stop after this many records")
      .Option("--batch", "N", Number(options.batch, 1, kMaxBatchRecords),
              "Records in a batch. Default: 256")
      .Flag("--commit", options.commit,
            "Move the cursor past what was written out, which a pipe may still hold")
      .Option("--save-token", "FILE", Text(options.token_file),
              "Keep in FILE the token after what was written out; at the end, the end token")
      .Option("--save-state", "FILE", Text(options.state_file),
              "First write the cursor's state to FILE, which is empty if it has none")
      .Details(
          "Every record comes with a token, and --after that token goes on right after it.\n\n"
          "Examples:\n  examplectl read clicks --limit 3\n"
          "  examplectl read clicks --cursor nightly --shuffle 7 --commit")
      .Run([](Context& context) { return Run(context, options); });
}

}  // namespace exampled::cli
