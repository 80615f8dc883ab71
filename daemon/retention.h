#pragma once

#include <memory>
#include <string>

#include "daemon/task.h"
#include "ipc/alarm.h"

namespace exampled::daemon {

struct Service;

// Applies max_age and max_bytes. It wakes only when something can be due.
class Retention {
 public:
  static StatusOr<std::unique_ptr<Retention>> Start(Service& service);

  void NoteAppend(const std::string& collection);
  void NoteReload();

 private:
  explicit Retention(Service& service) : service_(service) {}

  void OnAlarm();
  Task Run();
  Task Expire(const std::string& collection, uint64_t& removed);

  Service& service_;
  std::unique_ptr<ipc::Alarm> alarm_;
  bool running_ = false;
};

}  // namespace exampled::daemon
