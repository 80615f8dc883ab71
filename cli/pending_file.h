#pragma once

#include <string>

#include "base/descriptor.h"
#include "base/status.h"

namespace exampled::cli {

// An output file that appears atomically. It is written under a temporary name, and the destructor
// removes it unless it has been published.
class PendingFile {
 public:
  static StatusOr<PendingFile> Create(const std::string& path);
  PendingFile(PendingFile&& other) noexcept;
  ~PendingFile();

  int fd() const { return file_.get(); }

  // Syncs and closes the file.
  Status Finish();
  // Renames the file to its path plus `suffix`. The rename is durable only after the caller has
  // synced the directory.
  Status Publish(const std::string& suffix = "");

 private:
  PendingFile(std::string path, std::string temporary, Descriptor file)
      : path_(std::move(path)), temporary_(std::move(temporary)), file_(std::move(file)) {}

  std::string path_;
  std::string temporary_;
  Descriptor file_;
};

// Replaces the content of a small file, atomically and durably.
Status ReplaceFile(const std::string& path, std::string_view content);

}  // namespace exampled::cli
