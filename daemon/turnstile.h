#pragma once

#include <list>
#include <utility>

#include "ipc/loop.h"

namespace exampled::daemon {

// Lets work on the loop take turns, first come first served.
class Turnstile {
 public:
  // A place in the line, for as long as it lives.
  class Pass {
   public:
    // `wake` is called when it may have become the first.
    Pass(Turnstile& turnstile, ipc::Callback wake)
        : turnstile_(turnstile),
          place_(turnstile.line_.insert(turnstile.line_.end(), std::move(wake))) {}
    Pass(const Pass&) = delete;
    ~Pass() {
      turnstile_.line_.erase(place_);
      if (!turnstile_.line_.empty()) turnstile_.line_.front()();
    }

    bool first() const { return place_ == turnstile_.line_.begin(); }

   private:
    Turnstile& turnstile_;
    std::list<ipc::Callback>::iterator place_;
  };

 private:
  std::list<ipc::Callback> line_;
};

}  // namespace exampled::daemon
