// What requests have in common.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "daemon/admission.h"
#include "daemon/config.h"
#include "daemon/read_pool.h"
#include "daemon/turnstile.h"
#include "daemon/write_thread.h"
#include "ipc/loop.h"
#include "storage/store.h"

namespace exampled::daemon {

// Tells those who follow a collection that something about it has changed.
class Changes {
 public:
  using Watchers = std::multimap<std::string, ipc::Callback, std::less<>>;

  // Watches for as long as it lives. The callback must not make or end a watch.
  class Watch {
   public:
    Watch(Changes& changes, const std::string& collection, ipc::Callback callback)
        : watchers_(changes.watchers_),
          entry_(watchers_.emplace(collection, std::move(callback))) {}
    Watch(const Watch&) = delete;
    ~Watch() { watchers_.erase(entry_); }

   private:
    Watchers& watchers_;
    Watchers::iterator entry_;
  };

  void Announce(const std::string& collection) const {
    for (auto [it, end] = watchers_.equal_range(collection); it != end; ++it) it->second();
  }

 private:
  Watchers watchers_;
};

struct Service {
  Config config;
  ipc::Loop& loop;
  const storage::Store& store;
  WriteThread& writer;
  ReadPool& readers;
  Admission admission;
  Changes changes;
  Turnstile describing;
  int64_t started_unix_ms = 0;
  size_t connections = 0;
  bool stopping = false;
};

Task Sleep(ipc::Loop& loop, std::chrono::milliseconds delay);

// Removes what has been deleted from the store's files, in small steps between other work.
Task Sweep(Service& service);

Status ShuttingDown();

}  // namespace exampled::daemon
