#include <sys/stat.h>

#include <atomic>

#include "base/files.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/interrupt.h"
#include "cli/pending_file.h"
#include "formats/json/json_writer.h"

namespace exampled::cli {
namespace {

// Returns the backup's size. If the store is damaged, the copy is kept and `damage` says so.
StatusOr<uint64_t> Copy(Client& client, Output& out, Status& damage) {
  std::atomic<bool> interrupted = false;
  const Interrupt interrupt([&interrupted] { interrupted = true; });
  Progress progress("copying", true, "byte");
  uint64_t copied = 0;
  bool complete = false;
  Status status = client.Backup([&](std::string_view part, uint64_t total) {
    copied += part.size();
    complete = copied == total;
    progress.Update(copied, copied, total);
    return interrupted ? Cancelled("the backup was interrupted") : out.Write(part);
  });
  if (complete && absl::IsDataLoss(status)) std::swap(status, damage);
  RETURN_IF_ERROR(status);
  RETURN_IF_ERROR(out.Flush());
  return copied;
}

Status Run(Context& context, const std::string& path) {
  if (path == "-" && ::isatty(STDOUT_FILENO) != 0)
    return context.UsageError("a backup is binary; send it to a file or a pipe");
  ASSIGN_OR_RETURN(Client client, context.Connect());
  Status damage;
  if (path == "-") {
    RETURN_IF_ERROR(Copy(client, context.out, damage).status());
    return damage;
  }
  // The backup holds every user's examples, so only its owner may read it.
  ::umask(077);
  ASSIGN_OR_RETURN(PendingFile file, PendingFile::Create(path));
  Output out(file.fd(), Printable(path));
  ASSIGN_OR_RETURN(const uint64_t bytes, Copy(client, out, damage));
  RETURN_IF_ERROR(file.Finish());
  // A damaged copy must not replace what may be the last good backup.
  const std::string suffix = !damage.ok() && ::access(path.c_str(), F_OK) == 0 ? ".damaged" : "";
  RETURN_IF_ERROR(file.Publish(suffix));
  RETURN_IF_ERROR(SyncParent(path));
  RETURN_IF_ERROR(Annotate(damage, Printable(path + suffix)));
  if (!context.json)
    return context.PrintLine(fmt::format("wrote {} to {}", ByteSize(bytes), Printable(path)));
  std::string text;
  JsonWriter(text).BeginObject().Key("bytes").Uint(bytes).EndObject();
  return context.PrintLine(text);
}

}  // namespace

void AddBackup(Command& root) {
  static std::string path;
  root.Subcommand("backup", "Copy the whole store while it is in use")
      .Argument("FILE", Text(path), "For exampled --restore; - for standard output")
      .Json()
      .Run([](Context& context) { return Run(context, path); });
}

}  // namespace exampled::cli
