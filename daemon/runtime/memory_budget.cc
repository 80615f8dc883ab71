#include "daemon/runtime/memory_budget.h"

#include <algorithm>
#include <utility>

namespace exampled::daemon {
namespace {

constexpr size_t kPressureBytes = 64 << 20;
// This is enough for two reads of the largest tensor batches, or for two hundred reads of records.
constexpr size_t kMostBytes = 256 << 20;
constexpr size_t kMaxEvictedBytes = 64 << 20;
// A connection that holds no more than this is too small to matter.
constexpr size_t kSmallBytes = 32 << 10;

}  // namespace

MemoryBudget::Share::Share(MemoryBudget& budget, uid_t user, ipc::Callback evict)
    : budget_(budget),
      user_(user),
      evict_(std::move(evict)),
      entry_(budget.shares_.insert(budget.shares_.end(), this)) {}

MemoryBudget::Share::~Share() {
  Set(0);
  if (evict_) budget_.shares_.erase(entry_);
}

void MemoryBudget::Share::NoteProgress() {
  if (evict_) budget_.shares_.splice(budget_.shares_.end(), budget_.shares_, entry_);
}

void MemoryBudget::Share::Set(size_t bytes) {
  const size_t before = std::exchange(bytes_, bytes);
  (evict_ ? budget_.bytes_ : budget_.evicted_bytes_[user_]) += bytes - before;
  if (!evict_ || bytes <= before) return;
  if (before <= kSmallBytes) NoteProgress();
  while (budget_.bytes_ > kMostBytes) budget_.Evict(budget_.ChooseVictim());
  if (evict_ && bytes > kSmallBytes &&
      budget_.bytes_ + budget_.evicted_bytes_[user_] > kMostBytes + kMaxEvictedBytes)
    budget_.Evict(*this);
}

bool MemoryBudget::under_pressure() const { return bytes_ > kPressureBytes; }

// Picks the connection to evict. It belongs to the user who holds the most memory, and is the
// longest idle of those that hold at least that user's average.
MemoryBudget::Share& MemoryBudget::ChooseVictim() const {
  struct Holding {
    size_t bytes = 0;
    size_t shares = 0;
  };
  std::map<uid_t, Holding> by_user;
  for (const Share* share : shares_) {
    by_user[share->user_].bytes += share->bytes_;
    ++by_user[share->user_].shares;
  }
  const auto most = std::max_element(
      by_user.begin(), by_user.end(),
      [](const auto& a, const auto& b) { return a.second.bytes < b.second.bytes; });
  return **std::find_if(shares_.begin(), shares_.end(), [&](const Share* share) {
    return share->user_ == most->first && share->bytes_ >= most->second.bytes / most->second.shares;
  });
}

void MemoryBudget::Evict(Share& share) {
  shares_.erase(share.entry_);
  bytes_ -= share.bytes_;
  evicted_bytes_[share.user_] += share.bytes_;
  std::exchange(share.evict_, nullptr)();
}

}  // namespace exampled::daemon
