#include "daemon/workers/sandbox/mount_namespace.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <deque>
#include <mutex>
#include <optional>

#include "base/text.h"
#include "daemon/workers/sandbox/capabilities.h"

namespace exampled::daemon {
namespace {

namespace fs = std::filesystem;

// The new root is first mounted on /dev only because that folder is sure to exist.
constexpr const char* kFirstMountPoint = "/dev";
constexpr const char* kOldRoot = "/.old-root";
constexpr int kMaxLinks = 40;

// Landlock needs no rule for these. On Debian, links to BLAS and to Java lead through the second.
constexpr std::array kAlsoMounted = {"/proc", "/etc/alternatives", "/dev/null"};
constexpr std::array<std::array<const char*, 2>, 4> kDeviceLinks = {{{"/dev/fd", "/proc/self/fd"},
                                                                     {"/dev/stdin", "fd/0"},
                                                                     {"/dev/stdout", "fd/1"},
                                                                     {"/dev/stderr", "fd/2"}}};

bool WriteSetting(const char* path, std::string_view text) {
  const Descriptor file(::open(path, O_WRONLY | O_CLOEXEC));
  return file && ::write(file.get(), text.data(), text.size()) == std::ssize(text);
}

bool IsBelow(const fs::path& path, const fs::path& folder) {
  return path.native().starts_with(folder.native() + '/');
}

}  // namespace

StatusOr<Namespaces> MountNamespace::Probe() {
  static std::mutex mutex;
  static std::optional<Namespaces> known;
  const std::lock_guard lock(mutex);
  if (known) return *known;
  ASSIGN_OR_RETURN(const MountNamespace trial, Prepare({}));
  const pid_t child = ::fork();
  if (child < 0) return SystemError(errno, "cannot make a process");
  if (child == 0) {
    // A filter on system calls may kill this process, and a core dump would hold examples.
    const rlimit no_core = {1, 1};
    ::setrlimit(RLIMIT_CORE, &no_core);
    const Namespaces found = !trial.Enter()    ? Namespaces::kNone
                             : !MakeReadOnly() ? Namespaces::kWritable
                                               : Namespaces::kReadOnly;
    ::_exit(static_cast<int>(DropCapabilities() ? found : Namespaces::kNone));
  }
  int status = 0;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  known = WIFEXITED(status) ? static_cast<Namespaces>(WEXITSTATUS(status)) : Namespaces::kNone;
  return *known;
}

StatusOr<MountNamespace> MountNamespace::Prepare(const std::vector<ReadablePath>& paths) {
  MountNamespace result;
  result.user_map_ = fmt::format("{0} {0} 1", ::geteuid());
  result.group_map_ = fmt::format("{0} {0} 1", ::getegid());
  for (const ReadablePath& path : paths) RETURN_IF_ERROR(result.Add(path.path, path.fd));
  for (const char* path : kAlsoMounted) {
    const Descriptor file(::open(path, O_PATH | O_CLOEXEC));
    if (file) RETURN_IF_ERROR(result.Add(path, file));
  }
  std::map<fs::path, Entry>& entries = result.entries_;
  for (const auto& [path, target] : kDeviceLinks) entries[path] = {Entry::kLink, target};
  // Whatever lies in a mounted folder is there already.
  for (auto entry = entries.begin(); entry != entries.end();) {
    const auto& [path, outer] = *entry++;
    if (outer.kind != Entry::kMountedFolder) continue;
    while (entry != entries.end() && IsBelow(entry->first, path)) entry = entries.erase(entry);
  }
  return result;
}

Status MountNamespace::Add(const fs::path& path, const Descriptor& file) {
  const std::string failure = "cannot use " + Printable(path.native());
  std::deque<fs::path> rest(path.begin(), path.end());
  fs::path reached;
  for (int links = 0; !rest.empty();) {
    const fs::path part = std::move(rest.front());
    rest.pop_front();
    if (part.empty() || part == ".") continue;
    // The part "/", with which an absolute path or link starts, replaces what has been reached.
    reached = part == ".." ? reached.parent_path() : reached / part;
    if (reached == "/") continue;
    std::error_code not_a_link;
    const fs::path target = fs::read_symlink(reached, not_a_link);
    entries_.try_emplace(reached, not_a_link ? Entry() : Entry{Entry::kLink, target});
    if (not_a_link) continue;
    if (++links > kMaxLinks) return SystemError(ELOOP, failure);
    rest.insert(rest.begin(), target.begin(), target.end());
    reached = reached.parent_path();
  }
  struct stat info {};
  if (::fstat(file.get(), &info) != 0) return SystemError(errno, failure);
  entries_[reached] = {.kind = S_ISDIR(info.st_mode) ? Entry::kMountedFolder : Entry::kMountedFile,
                       .source = kOldRoot + reached.native(),
                       .device = info.st_dev,
                       .inode = info.st_ino};
  return OkStatus();
}

bool MountNamespace::Enter() const {
  const char* const old_root_from_here = kOldRoot + 1;
  const bool pivoted = ::unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 &&
                       WriteSetting("/proc/self/setgroups", "deny") &&
                       WriteSetting("/proc/self/uid_map", user_map_) &&
                       WriteSetting("/proc/self/gid_map", group_map_) &&
                       ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
                       ::mount("sandbox", kFirstMountPoint, "tmpfs", MS_NOSUID, "mode=755") == 0 &&
                       ::chdir(kFirstMountPoint) == 0 && ::mkdir(old_root_from_here, 0700) == 0 &&
                       ::syscall(SYS_pivot_root, ".", old_root_from_here) == 0 && ::chdir("/") == 0;
  if (!pivoted) return false;
  for (const auto& [path, entry] : entries_) {
    if (!Make(path.c_str(), entry)) return false;
  }
  return ::umount2(kOldRoot, MNT_DETACH) == 0 && ::rmdir(kOldRoot) == 0;
}

bool MountNamespace::Make(const char* path, const Entry& entry) {
  if (entry.kind == Entry::kLink) return ::symlink(entry.source.c_str(), path) == 0;
  const int made =
      entry.kind == Entry::kMountedFile ? ::mknod(path, S_IFREG, 0) : ::mkdir(path, 0700);
  if (made != 0 || entry.kind == Entry::kEmptyFolder) return made == 0;
  struct stat info {};
  if (::mount(entry.source.c_str(), path, nullptr, MS_BIND | MS_REC, nullptr) != 0 ||
      ::stat(path, &info) != 0) {
    return false;
  }
  // The path's owner may have redirected it since it was checked.
  errno = ESTALE;
  return info.st_dev == entry.device && info.st_ino == entry.inode;
}

bool MountNamespace::MakeReadOnly() {
  // These are the kernel's struct mount_attr and its flags, which not every C library declares.
  constexpr uint64_t kReadOnly = 1;
  constexpr int kRecursive = 0x8000;
  const std::array<uint64_t, 4> attributes = {kReadOnly};
  return ::syscall(SYS_mount_setattr, AT_FDCWD, "/", kRecursive, &attributes, sizeof attributes) ==
         0;
}

}  // namespace exampled::daemon
