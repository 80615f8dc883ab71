// What requests have in common.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "daemon/admission.h"
#include "daemon/config.h"
#include "daemon/memory_budget.h"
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

class Events;
class Retention;
class Workers;

struct Service {
  // Runs a task that nobody waits for, and logs its error. The daemon does not stop before it ends.
  void Spawn(Task task);
  // Tells everything that cares, once records are durable.
  void NoteAppend(const std::string& collection, const wire::AppendCounts& counts, uint64_t bytes);

  // A reload replaces it, so no reference into it may be kept across a wait.
  Config config;
  ipc::Loop& loop;
  // Other threads own it: only for its members that any thread may call.
  storage::Store& store;
  WriteThread& writer;
  ReadPool& readers;
  Events* events = nullptr;
  Retention* retention = nullptr;
  Workers* workers = nullptr;
  Admission admission;
  Changes changes;
  MemoryBudget memory;
  Turnstile describing;
  Turnstile building;
  int64_t started_unix_ms = 0;
  // Goes up with each erasure or deletion, before it is answered. Reading threads look at it too.
  std::atomic<uint64_t> erasures = 0;
  size_t connections = 0;
  uint64_t connections_accepted = 0;
  // Of all appends that are not answered yet.
  size_t append_bytes = 0;
  size_t tasks = 0;
  ipc::Callback on_task_end;
  bool stopping = false;
};

Task Sleep(ipc::Loop& loop, std::chrono::milliseconds delay);

// Repeats work on the store that a reader can be in the way of, until it returns true.
Task Persist(Service& service, absl::FunctionRef<StatusOr<bool>(storage::Store&)> attempt);

// Clears removed records out of the store's files, in small steps between other work.
enum class Thoroughness {
  kRoutine,  // Gives way to readers, and leaves some free pages for appends.
  kErasure,  // Leaves no trace.
};
Task Sweep(Service& service, Thoroughness thoroughness);

Status ShuttingDown();

}  // namespace exampled::daemon
