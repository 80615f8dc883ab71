#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "base/status.h"

namespace exampled::daemon {

// The open folder of one TensorBoard run. Files and folders created in it are readable by whoever
// may read the top-level events folder, regardless of the umask. Other users may be able to write
// there, so symbolic links below the events folder are never followed.
class EventFolder {
 public:
  // Creates any folders that are missing. `run` must have passed CheckRunName.
  static StatusOr<EventFolder> Open(const std::string& root, std::string_view run);

  // Both open the file for appending and reading. Create fails if the file already exists.
  StatusOr<Descriptor> Create(const std::string& name) const;
  StatusOr<Descriptor> Reopen(const std::string& name) const;

  // Succeeds if the file is already gone.
  Status Remove(const std::string& name) const;

  // Makes the names of new files durable.
  Status Sync() const;

  const std::string& path() const { return path_; }
  std::string Path(std::string_view name) const;

 private:
  Status Enter(const std::string& name);
  Status SetPermissions(const Descriptor& made, mode_t mode, std::string_view name) const;

  std::string path_;
  Descriptor folder_;
  // The mode and group of the top-level events folder.
  mode_t mode_ = 0;
  gid_t group_ = 0;
};

}  // namespace exampled::daemon
