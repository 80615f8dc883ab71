#pragma once

#include <functional>
#include <map>
#include <string>

namespace exampled::daemon {

// A publish-subscribe channel that tells reads when their collection has changed. Only the loop's
// thread may use it.
class ChangeFeed {
 public:
  enum class Kind {
    // Records were appended, or a cursor was taken over or deleted.
    kUpdate,
    // Records were erased, or the collection was deleted.
    kErasure,
  };
  using Callback = std::function<void(Kind)>;
  using Watchers = std::multimap<std::string, Callback, std::less<>>;

  // A subscription to one collection, which ends when it is destroyed. The callback must not create
  // or destroy a Watch.
  class Watch {
   public:
    Watch(ChangeFeed& changes, const std::string& collection, Callback callback)
        : watchers_(changes.watchers_),
          entry_(watchers_.emplace(collection, std::move(callback))) {}
    Watch(const Watch&) = delete;
    ~Watch() { watchers_.erase(entry_); }

   private:
    Watchers& watchers_;
    Watchers::iterator entry_;
  };

  void Announce(const std::string& collection, Kind kind = Kind::kUpdate) const {
    for (auto [it, end] = watchers_.equal_range(collection); it != end; ++it) it->second(kind);
  }

 private:
  Watchers watchers_;
};

}  // namespace exampled::daemon
