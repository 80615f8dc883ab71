#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstddef>
#include <list>

#include "ipc/server/loop.h"

namespace exampled::daemon {

// A cap on the memory that all connections hold together. Only the loop's thread may
// use it.
//
// Work asks for memory before it allocates much, and waits if there is none. It waits for as long
// as other work needs, but only briefly for clients: connections that hold memory and do nothing
// are evicted (closed), since they could otherwise starve the rest. An eviction costs a client that
// uses our library only a reconnect.
class MemoryBudget {
 public:
  using Clock = std::chrono::steady_clock;
  class Allocation;

  // One connection's account in the budget. It must outlive its allocations.
  class Share {
   public:
    // `evict` is called at most once, and must not destroy any share.
    Share(MemoryBudget& budget, uid_t user, ipc::Callback evict);
    Share(const Share&) = delete;
    ~Share();

    // Restarts the time for which the share has been idle. Call it when its client has finished
    // sending or receiving something.
    void NoteProgress() { idle_since_ = Clock::now(); }

   private:
    friend class MemoryBudget;

    // Returns how much an eviction would free.
    size_t evictable() const { return evict_ ? bytes_ - busy_bytes_ : 0; }

    MemoryBudget& budget_;
    const uid_t user_;
    ipc::Callback evict_;
    std::list<Share*>::iterator entry_;
    size_t bytes_ = 0;
    size_t busy_bytes_ = 0;
    Clock::time_point idle_since_ = Clock::now();
  };

  // The memory that a share holds for one purpose. Destroying it releases the bytes.
  class Allocation {
   public:
    explicit Allocation(Share& share) : share_(share) {}
    Allocation(const Allocation&) = delete;
    ~Allocation() { Set(0); }

    // Asks to hold at least `bytes`. If there is no room now, waiting() is true until `on_grant` is
    // called from the loop. That must leave the budget alone. An evicted share waits for ever.
    void Request(size_t bytes, ipc::Callback on_grant);
    bool waiting() const { return wanted_ != 0; }

    // Records what is held now, and withdraws any request. It is for memory that has been freed, or
    // is too little to ask for. Well above the cap, it evicts at once, perhaps this very share.
    void Set(size_t bytes);
    size_t bytes() const { return bytes_; }

    // Memory is busy while the daemon works with it and does not wait for the client. Evicting the
    // share would then gain nothing.
    void SetBusy(bool busy);

   private:
    friend class MemoryBudget;

    // Takes `bytes` in all if they fit. To overtake others, they must also fit in a small part of
    // the budget, so that small requests neither wait for a large one nor starve it.
    bool TryGrant(size_t bytes, bool overtakes);
    void Account(size_t bytes, bool busy, bool overtook);

    Share& share_;
    size_t bytes_ = 0;
    bool busy_ = false;
    // Whether this memory was granted ahead of an earlier request.
    bool overtook_ = false;
    size_t wanted_ = 0;
    ipc::Callback on_grant_;
  };

  static constexpr std::chrono::milliseconds kPatience{1000};

  // `patience` is how long a share may be idle before it is evicted for another's sake.
  MemoryBudget(ipc::Loop& loop, size_t cap, std::chrono::milliseconds patience = kPatience)
      : cap_(cap), patience_(patience), timer_(loop) {}

  // Returns whether any request is waiting.
  bool contended() const { return !waiting_.empty(); }
  // Returns whether so much is held that work should not keep spare buffers.
  bool under_pressure() const { return contended() || bytes_ > cap_ / 4; }

 private:
  void ServeSoon();
  // Grants the waiting requests that fit, and evicts shares for the next one if it is time to.
  void Serve();
  bool TryGrant(Allocation& waiter, bool overtakes);
  Allocation& ChooseWaiter() const;
  // Returns null if no share has anything to evict.
  Share* ChooseVictim() const;
  size_t EvictableBytes() const;
  void Evict(Share& share);

  const size_t cap_;
  const std::chrono::milliseconds patience_;
  ipc::Timer timer_;
  std::list<Share*> shares_;
  // The requests that did not fit, oldest first.
  std::list<Allocation*> waiting_;
  // When the queue began, or last moved.
  Clock::time_point stuck_since_;
  size_t bytes_ = 0;
  size_t overtaking_bytes_ = 0;
};

}  // namespace exampled::daemon
