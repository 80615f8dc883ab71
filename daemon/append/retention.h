#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "daemon/config/config.h"
#include "daemon/runtime/upkeep.h"

namespace exampled::daemon {

// The background job that removes old records and tokens once they exceed their collection's
// limits. It wakes only when something may be due. Appends that outrun it make room themselves; see
// storage/maintenance/expiry.h.
class Retention {
 public:
  static StatusOr<std::unique_ptr<Retention>> Start(const Config& config, Runtime& runtime,
                                                    Upkeep& upkeep);

  void NoteAppend(const std::string& collection);
  void NoteReload();

 private:
  Retention(const Config& config, Runtime& runtime, Upkeep& upkeep)
      : config_(config), runtime_(runtime), upkeep_(upkeep) {}

  void ExpireWithin(const std::string& collection, std::chrono::milliseconds delay);
  void OnAlarm();
  Task Run(std::string collection);
  Task Expire(const std::string& collection, bool& needs_purge);

  const Config& config_;
  Runtime& runtime_;
  Upkeep& upkeep_;
  std::unique_ptr<ipc::Alarm> alarm_;
  // The uptime at which each waiting collection is due, by name and by time.
  std::map<std::string, std::chrono::milliseconds> due_at_;
  std::set<std::pair<std::chrono::milliseconds, std::string>> schedule_;
  // The collections that are being expired now. Each has a task of its own, so that a busy one does
  // not delay the others.
  std::set<std::string> running_;
  // The collections whose token quota has been mentioned in the log.
  std::set<std::string> warned_;
  // How much has expired since retention last asked for a purge at once.
  uint64_t expired_bytes_ = 0;
};

}  // namespace exampled::daemon
