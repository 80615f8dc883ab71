#pragma once

#include <list>
#include <utility>

#include "ipc/server/loop.h"

namespace exampled::daemon {

// Lets work on the loop take turns, first come first served.
class FifoGate {
 public:
  // A place in the line, for as long as it lives.
  class Ticket {
   public:
    // `wake` is called when it may have become the first.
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
