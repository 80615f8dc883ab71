#pragma once

#include <list>
#include <utility>

#include "ipc/server/loop.h"

namespace exampled::daemon {

// A first-come, first-served lock for coroutines on the event loop. The first ticket holds the
// lock.
class FifoGate {
 public:
  // An entry in the gate's queue. Destroying it leaves the queue.
  class Ticket {
   public:
    // `wake` is called when this ticket may have become the first.
    Ticket(FifoGate& gate, ipc::Callback wake)
        : gate_(gate), entry_(gate.waiters_.insert(gate.waiters_.end(), std::move(wake))) {}
    Ticket(const Ticket&) = delete;
    ~Ticket() {
      gate_.waiters_.erase(entry_);
      if (!gate_.waiters_.empty()) gate_.waiters_.front()();
    }

    bool first() const { return entry_ == gate_.waiters_.begin(); }

   private:
    FifoGate& gate_;
    std::list<ipc::Callback>::iterator entry_;
  };

 private:
  std::list<ipc::Callback> waiters_;
};

}  // namespace exampled::daemon
