#include "daemon/runtime/memory_budget.h"

#include <algorithm>
#include <map>
#include <utility>

namespace exampled::daemon {
namespace {

using namespace std::chrono_literals;

// If the queue has not moved for this many times the patience, even clients that make progress are
// evicted.
constexpr int kMostPatience = 5;
// Each time that this many more requests wait, idle clients get less time, so that a crowd of them
// does not hold up the queue for long.
constexpr size_t kCrowd = 8;

}  // namespace

MemoryBudget::Share::Share(MemoryBudget& budget, uid_t user, ipc::Callback evict)
    : budget_(budget),
      user_(user),
      evict_(std::move(evict)),
      entry_(budget.shares_.insert(budget.shares_.end(), this)) {}

MemoryBudget::Share::~Share() { budget_.shares_.erase(entry_); }

void MemoryBudget::Allocation::Request(size_t bytes, ipc::Callback on_grant) {
  if (bytes <= bytes_ || waiting()) return;
  MemoryBudget& budget = share_.budget_;
  if (TryGrant(bytes, budget.contended())) return;
  wanted_ = bytes;
  on_grant_ = std::move(on_grant);
  if (!share_.evict_) return;
  if (!budget.contended()) budget.stuck_since_ = Clock::now();
  budget.waiting_.push_back(this);
  budget.ServeSoon();
}

void MemoryBudget::Allocation::Set(size_t bytes) {
  MemoryBudget& budget = share_.budget_;
  if (std::exchange(wanted_, 0) != 0) {
    budget.waiting_.remove(this);
    budget.ServeSoon();
  }
  const bool grows = bytes > bytes_;
  Account(bytes, busy_, false);
  const size_t ceiling = budget.cap_ + budget.cap_ / 8;
  if (!grows || budget.bytes_ <= ceiling) return;
  // What evicted shares hold is about to be freed, so it is no reason to evict more.
  const auto lasting_bytes = [&budget] {
    size_t sum = 0;
    for (const Share* share : budget.shares_)
      sum += share->evict_ ? share->bytes_ : share->busy_bytes_;
    return sum;
  };
  while (lasting_bytes() > ceiling) {
    Share* const victim = budget.ChooseVictim();
    if (victim == nullptr) break;
    budget.Evict(*victim);
  }
}

void MemoryBudget::Allocation::SetBusy(bool busy) {
  if (busy == busy_) return;
  // The client could do nothing about this memory until now.
  if (!busy && bytes_ != 0) share_.NoteProgress();
  Account(bytes_, busy, overtook_);
}

bool MemoryBudget::Allocation::TryGrant(size_t bytes, bool overtakes) {
  const MemoryBudget& budget = share_.budget_;
  if (budget.bytes_ + bytes - bytes_ > budget.cap_) return false;
  if (overtakes && budget.overtaking_bytes_ + bytes > budget.cap_ / 16) return false;
  share_.NoteProgress();
  Account(bytes, busy_, overtakes);
  return true;
}

void MemoryBudget::Allocation::Account(size_t bytes, bool busy, bool overtook) {
  const bool eases = bytes < bytes_ || (busy_ && !busy && bytes != 0) || (overtook_ && !overtook);
  share_.budget_.bytes_ += bytes - bytes_;
  share_.bytes_ += bytes - bytes_;
  share_.busy_bytes_ += (busy ? bytes : 0) - (busy_ ? bytes_ : 0);
  share_.budget_.overtaking_bytes_ += (overtook ? bytes : 0) - (overtook_ ? bytes_ : 0);
  bytes_ = bytes;
  overtook_ = overtook;
  busy_ = busy;
  if (eases) share_.budget_.ServeSoon();
}

void MemoryBudget::ServeSoon() {
  if (contended()) timer_.Start(0ms, [this] { Serve(); });
}

void MemoryBudget::Serve() {
  while (contended()) {
    Allocation& next = ChooseWaiter();
    if (TryGrant(next, false)) {
      stuck_since_ = Clock::now();
      continue;
    }
    for (Allocation* const later : std::list(waiting_)) {
      if (later != &next) TryGrant(*later, true);
    }
    const size_t more = next.wanted_ - next.bytes_;
    // If only work in progress is in the way, its end brings us here again.
    Share* const victim = EvictableBytes() + more > cap_ ? ChooseVictim() : nullptr;
    if (victim == nullptr) return;
    const auto idle_limit = patience_ / (1 + waiting_.size() / kCrowd);
    const Clock::duration left =
        std::min<Clock::time_point>(victim->idle_since_ + idle_limit,
                                    stuck_since_ + kMostPatience * patience_) -
        Clock::now();
    if (left > 0ms)
      return timer_.Start(std::chrono::ceil<std::chrono::milliseconds>(left), [this] { Serve(); });
    Evict(*victim);
  }
}

bool MemoryBudget::TryGrant(Allocation& waiter, bool overtakes) {
  if (!waiter.TryGrant(waiter.wanted_, overtakes)) return false;
  waiter.wanted_ = 0;
  waiting_.remove(&waiter);
  std::exchange(waiter.on_grant_, nullptr)();
  return true;
}

// Picks the request to grant next. It is the oldest of the waiting user who holds the least.
MemoryBudget::Allocation& MemoryBudget::ChooseWaiter() const {
  std::map<uid_t, size_t> held;
  for (const Share* share : shares_) held[share->user_] += share->bytes_;
  return **std::ranges::min_element(
      waiting_, {}, [&](const Allocation* waiter) { return held[waiter->share_.user_]; });
}

// Picks the connection to evict. It belongs to the user who holds the most memory, and is the
// longest idle of those that hold at least that user's average.
MemoryBudget::Share* MemoryBudget::ChooseVictim() const {
  struct Holding {
    size_t bytes = 0;
    size_t shares = 0;
  };
  std::map<uid_t, Holding> by_user;
  for (const Share* share : shares_) {
    if (share->evictable() == 0) continue;
    by_user[share->user_].bytes += share->evictable();
    ++by_user[share->user_].shares;
  }
  if (by_user.empty()) return nullptr;
  const auto& [user, holding] =
      *std::ranges::max_element(by_user, {}, [](const auto& entry) { return entry.second.bytes; });
  Share* victim = nullptr;
  for (Share* share : shares_) {
    if (share->user_ != user || share->evictable() < holding.bytes / holding.shares) continue;
    if (victim == nullptr || share->idle_since_ < victim->idle_since_) victim = share;
  }
  return victim;
}

size_t MemoryBudget::EvictableBytes() const {
  size_t sum = 0;
  for (const Share* share : shares_) sum += share->evictable();
  return sum;
}

void MemoryBudget::Evict(Share& share) {
  waiting_.remove_if([&](const Allocation* waiter) { return &waiter->share_ == &share; });
  ServeSoon();
  std::exchange(share.evict_, nullptr)();
}

}  // namespace exampled::daemon
