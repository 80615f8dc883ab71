#include "cli/pending_file.h"

#include <fcntl.h>

#include <cerrno>
#include <filesystem>

#include "base/bytes.h"
#include "base/files.h"
#include "base/text.h"
#include "formats/io/output.h"

namespace exampled::cli {

namespace fs = std::filesystem;

StatusOr<PendingFile> PendingFile::Create(const std::string& path) {
  std::error_code ignored;
  const fs::file_status there = fs::symlink_status(path, ignored);
  if (fs::exists(there) && !fs::is_regular_file(there)) {
    return FailedPrecondition("will not replace {}: it is not a regular file", Printable(path));
  }
  // The temporary file is hidden, so that a glob for the finished files does not match it.
  std::string temporary =
      fs::path(path).replace_filename(fmt::format(".examplectl-{:016x}", RandomId()));
  const auto mode = fs::exists(there) ? static_cast<mode_t>(there.permissions()) : 0666;
  Descriptor file(::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!file) return SystemError(errno, "cannot write " + Printable(path));
  return PendingFile(path, std::move(temporary), std::move(file));
}

PendingFile::PendingFile(PendingFile&& other) noexcept
    : path_(std::move(other.path_)),
      temporary_(std::exchange(other.temporary_, {})),
      file_(std::move(other.file_)) {}

PendingFile::~PendingFile() {
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

Status PendingFile::Finish() {
  if (::fsync(fd()) == 0 && ::close(file_.Release()) == 0) return OkStatus();
  return SystemError(errno, "cannot write " + Printable(path_));
}

Status PendingFile::Publish(const std::string& suffix) {
  if (::rename(temporary_.c_str(), (path_ + suffix).c_str()) != 0) {
    return SystemError(errno, "cannot write " + Printable(path_));
  }
  temporary_.clear();
  return OkStatus();
}

Status ReplaceFile(const std::string& path, std::string_view content) {
  ASSIGN_OR_RETURN(PendingFile file, PendingFile::Create(path));
  Output out(file.fd(), Printable(path));
  RETURN_IF_ERROR(out.Write(content));
  RETURN_IF_ERROR(out.Close());
  RETURN_IF_ERROR(file.Finish());
  RETURN_IF_ERROR(file.Publish());
  return SyncParent(path);
}

}  // namespace exampled::cli
