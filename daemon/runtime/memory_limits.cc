#include "daemon/runtime/memory_limits.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/resource.h>

#include <algorithm>
#include <thread>

#include <exampled/limits.h>

#include "base/text.h"
#include "daemon/runtime/log.h"
#include "ipc/server/loop.h"

namespace exampled::daemon {
namespace {

constexpr size_t kMiB = 1 << 20;

// Unless it is told otherwise, glibc gives each thread 8 MiB, and musl gives too little.
constexpr size_t kStackBytes = 1 * kMiB;

// Libraries and stacks take address space that is never resident.
constexpr uint64_t kLeastAddressSpace = 96 * kMiB;

// Statistics of the most features take this much, with their result and its JSON.
constexpr size_t kFullStatisticsBytes = 32 * kMiB;

uint64_t AddressSpaceLimit() {
  uint64_t bytes = UINT64_MAX;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit = {};
    if (::getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
      bytes = std::min<uint64_t>(bytes, limit.rlim_cur);
  }
  return bytes;
}

}  // namespace

// The budget is 9 MiB less than half of the memory. The rest is for the code, which takes about
// 14 MiB, for the one copy of a frame that the event loop may be making, and for indexes, caches,
// workers' batches and the allocator's slack. A budget stays below 2 GiB, so that sums fit in 32
// bits.
MemoryLimits::MemoryLimits(uint64_t bytes)
    : total(bytes),
      budget(std::min<uint64_t>(total / 2 - 9 * kMiB, 2047 * kMiB)),
      largest_allocation(budget / 5 * 3),
      read_batch_bytes(std::min<uint64_t>(total / 512, kReadBatchBytes)),
      // A batch of tensors takes up to three times its size while it is built.
      tensor_batch_bytes(std::min(largest_allocation / 3, kMaxTensorBatchBytes)),
      window_bytes(std::min(tensor_batch_bytes / 2, 8 * kMiB)),
      schema_bytes(budget / 64),
      statistics_bytes(std::min(budget / 3, kFullStatisticsBytes)),
      statistics_divisor((kFullStatisticsBytes + statistics_bytes - 1) / statistics_bytes),
      worker_batch_bytes(std::min<uint64_t>(total / 64, kMaxRequestBytes)),
      running_workers(std::min<uint64_t>(total / kLeastMaxMemory, SIZE_MAX)),
      connections(std::min<uint64_t>(total / (256 << 10), 1024)),
      // There are at least two threads, so that one slow read does not block all others, and at
      // most four, because the trainers need the cores.
      read_threads(total < 128 * kMiB ? 2
                                      : std::clamp(std::thread::hardware_concurrency(), 2U, 4U)),
      maps_store(total >= kUsualMaxMemory && AddressSpaceLimit() == UINT64_MAX),
      write_cache_bytes(std::min<uint64_t>(total / 64, 6 * kMiB)),
      index_bytes(std::min<uint64_t>((total - 28 * kMiB) / 8 * 3, SIZE_MAX / 4)) {}

Status MemoryLimits::CheckSchemaSize(size_t bytes) const {
  if (bytes <= schema_bytes) return OkStatus();
  return ResourceExhausted(
      "the schema has {}, and the daemon's max_daemon_memory of {} allows {}; raise that setting",
      ByteSize(bytes), ByteSize(total), ByteSize(schema_bytes));
}

uint64_t ChooseMaxMemory(std::optional<uint64_t> setting) {
  const uint64_t address_space = AddressSpaceLimit();
  if (address_space < kLeastAddressSpace) {
    Log(Severity::kWarning,
        "this process may use {} of address space, and will abort under load "
        "with less than {}",
        ByteSize(address_space), ByteSize(kLeastAddressSpace));
  }
  const uint64_t wanted = setting.value_or(
      std::min(kUsualMaxMemory, ipc::ControlGroupMemory().value_or(UINT64_MAX) / 2));
  const uint64_t chosen = std::max(kLeastMaxMemory, std::min(wanted, address_space / 2));
  if (chosen != setting.value_or(kUsualMaxMemory)) {
    Log(setting ? Severity::kWarning : Severity::kInfo,
        "max_daemon_memory is {}, because of the limits on this process", ByteSize(chosen));
  }
  return chosen;
}

void PrepareProcess([[maybe_unused]] const MemoryLimits& limits) {
  pthread_attr_t attributes;
  ::pthread_attr_init(&attributes);
  ::pthread_attr_setstacksize(&attributes, kStackBytes);
  ::pthread_setattr_default_np(&attributes);
  ::pthread_attr_destroy(&attributes);
#if HAVE_MALLOPT
  // Batches are allocated and freed thousands of times a second. With malloc's defaults, each would
  // get a new mmap, or be returned to the kernel and faulted in again.
  ::mallopt(M_MMAP_THRESHOLD, static_cast<int>(4 * limits.read_batch_bytes));
  ::mallopt(M_TRIM_THRESHOLD, static_cast<int>(8 * limits.read_batch_bytes));
  // Each further arena takes 64 MiB of address space, and keeps free memory from the others.
  if (limits.total < kUsualMaxMemory) ::mallopt(M_ARENA_MAX, 1);
#endif
}

}  // namespace exampled::daemon
