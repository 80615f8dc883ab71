#pragma once

#include <string>

#include "base/descriptor.h"
#include "base/status.h"

namespace exampled::cli {

// A file that is whole or absent: it is written under another name, and removed unless published.
class PendingFile {
 public:
  static StatusOr<PendingFile> Create(const std::string& path);
  PendingFile(PendingFile&& other) noexcept;
  ~PendingFile();

  int fd() const { return file_.get(); }

  // Syncs and closes it.
  Status Finish();
  // Gives it its name, plus the suffix. That is durable once the folder has been synced.
  Status Publish(const std::string& suffix = "");

 private:
  PendingFile(std::string path, std::string temporary, Descriptor file)
      : path_(std::move(path)), temporary_(std::move(temporary)), file_(std::move(file)) {}

  std::string path_;
  std::string temporary_;
  Descriptor file_;
};

// Replaces a small file at one stroke.
Status ReplaceFile(const std::string& path, std::string_view content);

}  // namespace exampled::cli
