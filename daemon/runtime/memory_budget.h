#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>

#include "ipc/server/loop.h"

namespace exampled::daemon {

// Bounds what all connections together hold in memory. Making them wait for it would let those that
// never finish starve the rest. So past the bound some are closed, which costs a client that uses
// the library a reconnect and nothing else.
class MemoryBudget {
 public:
  // One connection's part, for as long as it lives.
  class Share {
   public:
    // `evict` is called at most once, and may not destroy any share.
    Share(MemoryBudget& budget, uid_t user, ipc::Callback evict);
    Share(const Share&) = delete;
    ~Share();

    // May evict any share, this one too.
    void Set(size_t bytes);
    // Its client has finished sending or receiving something, so it is the last to be evicted.
    void NoteProgress();

   private:
    friend class MemoryBudget;

    MemoryBudget& budget_;
    const uid_t user_;
    ipc::Callback evict_;
    std::list<Share*>::iterator entry_;
    size_t bytes_ = 0;
  };

  // Whether so much is held that work which needs a lot more should take turns.
  bool under_pressure() const;

 private:
  Share& ChooseVictim() const;
  void Evict(Share& share);

  // Those that are not evicted, the one that has gone longest without progress first.
  std::list<Share*> shares_;
  size_t bytes_ = 0;
  // What each user's evicted shares still hold, such as appends that are waiting for the disk.
  std::map<uid_t, size_t> leaving_;
};

}  // namespace exampled::daemon
