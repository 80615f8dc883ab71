#pragma once

#include <memory>
#include <set>
#include <string>

#include "daemon/task.h"
#include "ipc/alarm.h"

namespace exampled::daemon {

struct Service;

// Removes old records and tokens in the background, once they pass their collection's limits. It
// wakes only when something can be due. Appends that outrun it make room themselves; see
// storage/expiry.h.
class Retention {
 public:
  static StatusOr<std::unique_ptr<Retention>> Start(Service& service);

  void NoteAppend(const std::string& collection);
  void NoteReload();

 private:
  explicit Retention(Service& service) : service_(service) {}

  void OnAlarm();
  Task Run(std::string collection);
  Task Expire(const std::string& collection);

  Service& service_;
  std::unique_ptr<ipc::Alarm> alarm_;
  // Each collection has a task of its own, so that a busy one does not delay the others.
  std::set<std::string> running_;
  bool sweep_is_due_ = false;
  bool sweeping_ = false;
};

}  // namespace exampled::daemon
