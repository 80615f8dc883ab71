#pragma once

#include <memory>
#include <set>
#include <string>

#include "daemon/config/config.h"
#include "daemon/runtime/runtime.h"
#include "ipc/server/alarm.h"

namespace exampled::daemon {

// The background job that removes old records and tokens once they exceed their collection's
// limits. It wakes only when something may be due. Appends that outrun it make room themselves; see
// storage/maintenance/expiry.h.
class Retention {
 public:
  static StatusOr<std::unique_ptr<Retention>> Start(const Config& config, Runtime& runtime);

  void NoteAppend(const std::string& collection);
  void NoteReload();

 private:
  explicit Retention(const Config& config, Runtime& runtime) : config_(config), runtime_(runtime) {}

  void OnAlarm();
  Task Run(std::string collection);
  Task Expire(const std::string& collection);

  const Config& config_;
  Runtime& runtime_;
  std::unique_ptr<ipc::Alarm> alarm_;
  // The collections that are being expired now. Each has a task of its own, so that a busy one does
  // not delay the others.
  std::set<std::string> running_;
  // The collections whose token quota has been mentioned in the log.
  std::set<std::string> warned_;
  bool purge_is_due_ = false;
  bool purging_ = false;
};

}  // namespace exampled::daemon
