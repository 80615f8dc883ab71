#include "cli/export_folder.h"

#include <fcntl.h>
#include <sys/file.h>

#include <array>
#include <cerrno>
#include <ctime>
#include <filesystem>

#include "base/bytes.h"
#include "base/files.h"
#include "base/text.h"

namespace exampled::cli {
namespace {

constexpr std::string_view kExportStateMark = "exampled export\n";
constexpr size_t kDraftIdDigits = 16;

std::string CompactTime() {
  const std::time_t now = std::time(nullptr);
  std::tm parts = {};
  std::array<char, 32> text;
  return {text.data(),
          std::strftime(text.data(), text.size(), "%Y%m%dT%H%M%SZ", ::gmtime_r(&now, &parts))};
}

}  // namespace

bool ExportFolder::IsNamedBy(const std::string& path) {
  std::error_code unknown;
  return path.ends_with('/') || std::filesystem::is_directory(path, unknown);
}

StatusOr<ExportFolder> ExportFolder::Lock(const std::string& path) {
  std::error_code error;
  const bool made = std::filesystem::create_directories(path, error);
  const std::string whole = std::filesystem::canonical(path, error);
  Descriptor lock(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock || ::flock(lock.get(), LOCK_EX) != 0)
    return SystemError(errno, "cannot use the folder " + Printable(path));
  if (made) RETURN_IF_ERROR(SyncParent(whole));
  return ExportFolder(whole, std::move(lock));
}

Status ExportFolder::Recover(Reader& reader) {
  const std::string state = reader.cursor_state().value_or("");
  if (state.empty()) {
    id_ = fmt::format("{:016x}", RandomId());
    return Commit(reader, "");
  }
  const size_t path_begin = kExportStateMark.size() + kDraftIdDigits + 1;
  if (!state.starts_with(kExportStateMark) || state.size() < path_begin) {
    return FailedPrecondition(
        "this cursor holds a state that an export into a folder would replace; name another");
  }
  id_ = state.substr(kExportStateMark.size(), kDraftIdDigits);
  return state.size() == path_begin ? OkStatus() : Finish(reader, state.substr(path_begin));
}

StatusOr<Descriptor> ExportFolder::CreateDraft() const {
  DiscardDraft();
  Descriptor file(::open(draft().c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file) return SystemError(errno, "cannot write in " + Printable(path_));
  return file;
}

void ExportFolder::DiscardDraft() const {
  ::unlink(draft().c_str());
  ::unlink(MarkerIn(path_).c_str());
}

StatusOr<std::string> ExportFolder::Publish(Reader& reader, std::string_view name,
                                            std::string_view suffix) {
  const std::string file =
      fmt::format("{}/{}-{}-{:016x}{}", path_, CompactTime(), name, RandomId(), suffix);
  const std::string marker = MarkerIn(path_);
  if (!Descriptor(::open(marker.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666)))
    return SystemError(errno, "cannot write in " + Printable(path_));
  RETURN_IF_ERROR(SyncParent(marker));
  RETURN_IF_ERROR(Commit(reader, file));
  RETURN_IF_ERROR(Finish(reader, file));
  return file;
}

std::string ExportFolder::DraftIn(const std::string& folder) const {
  return fmt::format("{}/.exampled-{}", folder, id_);
}

Status ExportFolder::Commit(Reader& reader, std::string_view unfinished) const {
  return reader.Commit(fmt::format("{}{}\n{}", kExportStateMark, id_, unfinished));
}

Status ExportFolder::Finish(Reader& reader, const std::string& file) const {
  const std::string folder = std::filesystem::path(file).parent_path();
  const std::string marker = MarkerIn(folder);
  if (::access(marker.c_str(), F_OK) != 0) {
    return FailedPrecondition(
        "the last export was cut off, and its folder has been moved or emptied since. Put its "
        "hidden "
        "files back, or if they are gone for good, create the empty file {}",
        Printable(marker));
  }
  // If the draft is gone, it has been renamed, and someone may have taken the file away since.
  if (::rename(DraftIn(folder).c_str(), file.c_str()) != 0 && errno != ENOENT)
    return SystemError(errno, "cannot finish " + Printable(file));
  RETURN_IF_ERROR(SyncParent(file));
  RETURN_IF_ERROR(Commit(reader, ""));
  ::unlink(marker.c_str());
  return OkStatus();
}

}  // namespace exampled::cli
