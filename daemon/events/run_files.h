#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "base/status.h"
#include "daemon/events/event_folder.h"

namespace exampled::daemon {

// Returns whether a file name or path has the form that the daemon gives to its event files.
bool IsOwnEventFile(std::string_view name);

// The rotating event files of one TensorBoard run. It holds no descriptor between calls, so users
// may delete files or the whole folder at any time. Other programs' files are left alone.
class RunFiles {
 public:
  // Appends all of the TFRecords or none, and then deletes the oldest files until the rest fit in
  // `max_bytes`. Once it returns OK, the records survive a power cut.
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

  std::deque<File> files_;  // The oldest comes first.
  // The highest number in the name of any event file, including those of other programs.
  uint64_t last_number_ = 0;
  bool listed_ = false;
  // Whether we may append to our newest file: it must sort last in the folder and end with a whole
  // record.
  bool extensible_ = false;
};

}  // namespace exampled::daemon
