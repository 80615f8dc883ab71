#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "base/status.h"

namespace exampled::daemon {

// The open folder of one run. What is made in it can be read by whoever may read the events folder,
// whatever the umask. Others may be able to write there, so no link below that folder is followed.
class EventFolder {
 public:
  // Makes any folders that are missing. `run` must have passed CheckRunName.
  static StatusOr<EventFolder> Open(const std::string& root, std::string_view run);

  // Both are for appending and reading. Create fails if the name is taken.
  StatusOr<Descriptor> Create(const std::string& name) const;
  StatusOr<Descriptor> Reopen(const std::string& name) const;

  // It is no error if the file is gone already.
  Status Remove(const std::string& name) const;

  const std::string& path() const { return path_; }
  std::string Path(std::string_view name) const;

 private:
  Status Enter(const std::string& name);
  Status Share(const Descriptor& made, mode_t mode, std::string_view name) const;

  std::string path_;
  Descriptor folder_;
  // Of the events folder.
  mode_t mode_ = 0;
  gid_t group_ = 0;
};

}  // namespace exampled::daemon
