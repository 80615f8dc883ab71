#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "base/status.h"
#include "daemon/events/event_folder.h"

namespace exampled::daemon {

// Whether a file's name or path is one that the daemon gives to event files.
bool IsOwnEventFile(std::string_view name);

// The files of one run. It holds no descriptor between calls, so users may remove files or the
// whole folder at any time. Other programs' files are left alone.
class RunFiles {
 public:
  // Adds TFRecords, all or none, and then removes the oldest files until the rest fit `max_bytes`.
  // They survive a crash of the daemon, but are not synced.
  Status Append(const EventFolder& folder, std::string_view records, uint64_t max_bytes);

 private:
  struct File {
    std::string name;
    uint64_t bytes = 0;
  };

  Status List(const EventFolder& folder);
  Descriptor OpenNewest(const EventFolder& folder) const;
  Status Extend(const EventFolder& folder, const Descriptor& file, std::string_view records);
  Status Begin(const EventFolder& folder, std::string_view records, uint64_t max_bytes);
  Status Trim(const EventFolder& folder, uint64_t max_bytes);

  std::deque<File> files_;  // Oldest first.
  // The highest in the name of any event file, other programs' included.
  uint64_t last_number_ = 0;
  bool listed_ = false;
  // Whether the newest file is the last that readers come to, and ends with a whole record.
  bool extensible_ = false;
};

}  // namespace exampled::daemon
