#include "storage/sqlite/file_map.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>

namespace exampled::storage {
namespace {

// A mapping leaves this much room for the file to grow, since a new one has to fault in its pages.
constexpr uint64_t kGrowthBytes = 64 << 20;

thread_local Mapping* guarded_mapping = nullptr;
struct sigaction earlier_bus_action;

}  // namespace

Mapping::~Mapping() { ::munmap(const_cast<char*>(bytes_.data()), bytes_.size()); }

void Mapping::Guard(Mapping* mapping) {
  [[maybe_unused]] static const bool installed = [] {
    struct sigaction action = {};
    action.sa_sigaction = OnBusError;
    action.sa_flags = SA_SIGINFO;
    return ::sigaction(SIGBUS, &action, &earlier_bus_action) == 0;
  }();
  guarded_mapping = mapping;
}

void Mapping::OnBusError(int signal, siginfo_t* info, void* /*context*/) {
  const int error = errno;
  Mapping* const mapping = guarded_mapping;
  char* const start = mapping != nullptr ? const_cast<char*>(mapping->bytes_.data()) : nullptr;
  const auto offset =
      reinterpret_cast<uintptr_t>(info->si_addr) - reinterpret_cast<uintptr_t>(start);
  if (mapping != nullptr && info->si_code > 0 && offset < mapping->bytes_.size() &&
      ::mmap(start, mapping->bytes_.size(), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
             0) != MAP_FAILED) {
    mapping->spoiled_ = true;
  } else {
    ::sigaction(SIGBUS, &earlier_bus_action, nullptr);
    ::raise(signal);
  }
  errno = error;
}

void Mapping::StartLoading(uint64_t offset, size_t size) const {
  static const auto page_bytes = static_cast<uint64_t>(::sysconf(_SC_PAGESIZE));
  if (offset + size > bytes_.size()) return;
  const size_t before = offset % page_bytes;
  ::madvise(const_cast<char*>(bytes_.data()) + offset - before, before + size, MADV_WILLNEED);
}

void FileMap::Release() {
  const std::lock_guard lock(mutex_);
  mapping_ = nullptr;
}

std::shared_ptr<Mapping> FileMap::Current() {
  const std::lock_guard lock(mutex_);
  if (!file_) file_ = Descriptor(::open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat info = {};
  if (::fstat(file_.get(), &info) != 0) return nullptr;
  const auto file_bytes = static_cast<uint64_t>(info.st_size);
  if (mapping_ != nullptr && !mapping_->spoiled() && file_bytes <= mapping_->bytes().size())
    return mapping_;
  mapping_ = nullptr;
  // A 32-bit process needs most of its address space for other things.
  const uint64_t size = file_bytes + file_bytes / 2 + kGrowthBytes;
  if (size > SIZE_MAX / 8) return nullptr;
  void* const start = ::mmap(nullptr, size, PROT_READ, MAP_SHARED, file_.get(), 0);
  if (start == MAP_FAILED) return nullptr;
  // A fault then reads only its own page, and no examples get into core dumps or workers.
  for (const int advice : {MADV_RANDOM, MADV_DONTDUMP, MADV_DONTFORK})
    ::madvise(start, size, advice);
  return mapping_ = std::make_shared<Mapping>(static_cast<const char*>(start), size);
}

}  // namespace exampled::storage
