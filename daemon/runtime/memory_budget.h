#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>

#include "ipc/server/loop.h"

namespace exampled::daemon {

// A cap on the memory that all connections hold together. Above the cap, connections are evicted
// (closed); backpressure would let stalled clients starve the others. An eviction costs a client
// that uses our library only a reconnect.
class MemoryBudget {
 public:
  // One connection's account in the budget. Destroying it releases its bytes.
  class Share {
   public:
    // `evict` is called at most once, and must not destroy any share.
    Share(MemoryBudget& budget, uid_t user, ipc::Callback evict);
    Share(const Share&) = delete;
    ~Share();

    // Sets how much the connection holds. This may evict any share, including this one.
    void Set(size_t bytes);
    // Moves the share to the back of the eviction order. Call it when its client has finished
    // sending or receiving something.
    void NoteProgress();

   private:
    friend class MemoryBudget;

    MemoryBudget& budget_;
    const uid_t user_;
    ipc::Callback evict_;
    std::list<Share*>::iterator entry_;
    size_t bytes_ = 0;
  };

  // Returns whether so much is held that memory-hungry work should run one at a time.
  bool under_pressure() const;

 private:
  Share& ChooseVictim() const;
  void Evict(Share& share);

  // The shares that have not been evicted. The one that has been idle longest comes first.
  std::list<Share*> shares_;
  size_t bytes_ = 0;
  // What each user's evicted shares still hold, such as appends that are waiting for the disk.
  std::map<uid_t, size_t> evicted_bytes_;
};

}  // namespace exampled::daemon
