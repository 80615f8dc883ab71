#include "daemon/events/run_files.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <filesystem>
#include <limits>

#include "base/text.h"
#include "daemon/runtime/log.h"
#include "formats/events/event.h"
#include "formats/events/event_reader.h"
#include "formats/io/output.h"
#include "formats/tfrecord/tfrecord.h"

namespace exampled::daemon {
namespace {

namespace fs = std::filesystem;

// Readers visit a run's files in order of name. Between the prefix and the suffix is a ten-digit
// number. It is the Unix time, as with other writers, but raised if necessary to exceed the number
// in every existing name.
constexpr std::string_view kPrefix = "events.out.tfevents.";
constexpr std::string_view kSuffix = ".exampled";
constexpr size_t kDigits = 10;

// Returns the size at which a new file is started. A full run then loses at most about an eighth of
// its history at a time, and each file stays small enough to check quickly.
uint64_t FileLimit(uint64_t max_bytes) { return std::min<uint64_t>(max_bytes / 8, 16 << 20); }

// Returns the number in an event file's name, or 0 if the name has another form.
uint64_t NumberIn(std::string_view name) {
  if (!name.starts_with(kPrefix)) return 0;
  const std::string_view digits = name.substr(kPrefix.size(), kDigits);
  uint64_t number = 0;
  const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), number).ptr;
  return end - digits.data() == kDigits ? number : 0;
}

std::string Header(bool continues_run) {
  tf::Event version = NewEvent(0);
  version.set_file_version("brain.Event:2");
  version.mutable_source_metadata()->set_writer("exampled " EXAMPLED_VERSION);
  std::string records;
  AppendTfRecord(version.SerializeAsString(), records);
  // TensorBoard ignores the first START event that it reads. Once the older files are deleted, that
  // could be a real restart, so we first give it a dummy START that discards nothing.
  if (continues_run)
    AppendTfRecord(StartEvent(std::numeric_limits<int64_t>::max()).SerializeAsString(), records);
  return records;
}

bool IsWhole(const std::string& path) {
  bool has_events = false;
  const StatusOr<EventFileProblems> flaws = ReadEventFile(path, [&](const tf::Event&) {
    has_events = true;
    return OkStatus();
  });
  return has_events && flaws.ok() && flaws->unfinished.ok() && flaws->damage.ok();
}

bool EndsWith(const Descriptor& file, uint64_t size, std::string_view bytes) {
  if (size < bytes.size()) return false;
  std::string end(bytes.size(), '\0');
  const auto offset = static_cast<off_t>(size - bytes.size());
  return ::pread(file.get(), end.data(), end.size(), offset) == std::ssize(end) && end == bytes;
}

Status SyncData(const Descriptor& file, const std::string& path) {
  if (::fdatasync(file.get()) == 0) return OkStatus();
  const int error = errno;
  return SystemError(error, "cannot sync " + Printable(path));
}

Status Write(const Descriptor& file, const std::string& path, std::string_view bytes) {
  Output out(file.get(), Printable(path));
  RETURN_IF_ERROR(out.Write(bytes));
  RETURN_IF_ERROR(out.Flush());
  return SyncData(file, path);
}

}  // namespace

bool IsOwnEventFile(std::string_view name) {
  name.remove_prefix(name.rfind('/') + 1);
  return NumberIn(name) != 0 && name.substr(kPrefix.size() + kDigits) == kSuffix;
}

Status RunFiles::Append(const EventFolder& folder, std::string_view records, uint64_t max_bytes) {
  Descriptor file = OpenNewest(folder);
  if (!listed_ || (extensible_ && !file)) {
    RETURN_IF_ERROR(List(folder));
    file = OpenNewest(folder);
    // If the file already ends with these records, the previous daemon wrote them and died before
    // it could reply, and this is the client's retry.
    if (file && EndsWith(file, files_.back().bytes, records))
      return SyncData(file, folder.Path(files_.back().name));
  }
  const bool fits = file && files_.back().bytes + records.size() <= FileLimit(max_bytes);
  RETURN_IF_ERROR(fits ? Extend(folder, file, records) : Begin(folder, records, max_bytes));
  const Status trimmed = Trim(folder, max_bytes);
  if (!trimmed.ok()) LogSparingly(Severity::kWarning, Message(trimmed));
  return OkStatus();
}

Status RunFiles::List(const EventFolder& folder) {
  *this = RunFiles();
  std::string last;
  std::error_code error;
  for (fs::directory_iterator it(folder.path(), error), end; it != end; it.increment(error)) {
    const std::string name = it->path().filename();
    if (NumberIn(name) == 0) continue;
    last = std::max(last, name);
    std::error_code not_a_file;
    const uint64_t bytes = it->file_size(not_a_file);
    if (!not_a_file && IsOwnEventFile(name)) files_.push_back({name, bytes});
  }
  if (error) return SystemError(error.value(), "cannot list " + Printable(folder.path()));
  std::sort(files_.begin(), files_.end(),
            [](const File& a, const File& b) { return a.name < b.name; });
  last_number_ = NumberIn(last);
  extensible_ = !files_.empty() && files_.back().name == last && IsWhole(folder.Path(last));
  // The previous daemon may have died between making a file and syncing its name.
  if (extensible_) RETURN_IF_ERROR(folder.Sync());
  listed_ = true;
  return OkStatus();
}

// Opens the newest file, or returns an invalid descriptor if it cannot be extended or its size has
// changed since we last saw it.
Descriptor RunFiles::OpenNewest(const EventFolder& folder) const {
  if (!extensible_) return {};
  StatusOr<Descriptor> file = folder.Reopen(files_.back().name);
  struct stat info {};
  if (!file.ok() || ::fstat(file->get(), &info) != 0 || !S_ISREG(info.st_mode)) return {};
  return static_cast<uint64_t>(info.st_size) == files_.back().bytes ? *std::move(file)
                                                                    : Descriptor();
}

Status RunFiles::Extend(const EventFolder& folder, const Descriptor& file,
                        std::string_view records) {
  File& newest = files_.back();
  Status status = Write(file, folder.Path(newest.name), records);
  // A reader may have seen a failed write before we truncate it, so nothing else may be written to
  // the same part of the file.
  extensible_ = status.ok();
  if (status.ok() || ::ftruncate(file.get(), static_cast<off_t>(newest.bytes)) != 0)
    newest.bytes += records.size();
  return status;
}

Status RunFiles::Begin(const EventFolder& folder, std::string_view records, uint64_t max_bytes) {
  const std::string content = Header(last_number_ != 0).append(records);
  if (content.size() > max_bytes) {
    return InvalidArgument("the events need a file of {} bytes; the limit for a whole run is {}",
                           Commas(content.size()), Commas(max_bytes));
  }
  const auto number = std::max(static_cast<uint64_t>(std::max(WallTime(), 0.0)), last_number_ + 1);
  const std::string name = fmt::format("{}{:0{}}{}", kPrefix, number, kDigits, kSuffix);
  if (!IsOwnEventFile(name)) {
    return FailedPrecondition("no name sorts after the last file in {}; rename that file",
                              Printable(folder.path()));
  }
  const StatusOr<Descriptor> file = folder.Create(name);
  if (!file.ok()) {
    listed_ = false;  // Someone else may have changed the folder.
    return file.status();
  }
  Status status = Write(*file, folder.Path(name), content);
  if (status.ok()) status = folder.Sync();
  extensible_ = status.ok();
  if (status.ok()) {
    files_.push_back({name, content.size()});
    last_number_ = number;
  } else {
    folder.Remove(name).IgnoreError();
  }
  return status;
}

Status RunFiles::Trim(const EventFolder& folder, uint64_t max_bytes) {
  uint64_t total = 0;
  for (const File& file : files_) total += file.bytes;
  for (; total > max_bytes && files_.size() > 1; files_.pop_front()) {
    RETURN_IF_ERROR(folder.Remove(files_.front().name));
    total -= files_.front().bytes;
  }
  return OkStatus();
}

}  // namespace exampled::daemon
