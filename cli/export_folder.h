#pragma once

#include <string>
#include <string_view>

#include <exampled/reader.h>

#include "base/descriptor.h"
#include "base/status.h"

namespace exampled::cli {

// A folder that a cursor's exports go to, so that each record ends up in exactly one finished file.
//
// A file is written as a hidden draft. Then one commit moves the cursor and puts the file's path in
// the cursor's state, and only then is the draft renamed. After a crash, the next export finishes a
// draft that the state names, and overwrites any other. The Python package does the same, with the
// same state: the lines "exampled export", a random id for the drafts' name, and that path, if any.
class ExportFolder {
 public:
  // Returns whether the path is a folder, or ends with a slash.
  static bool IsNamedBy(const std::string& path);
  // Makes the folder if need be, and waits until no other export is using it.
  static StatusOr<ExportFolder> Lock(const std::string& path);

  // Finishes what the cursor's last export left undone. Call it before reading any record.
  Status Recover(Reader& reader);

  // Returns a descriptor of the new, empty draft.
  StatusOr<Descriptor> CreateDraft() const;
  void DiscardDraft() const;
  std::string draft() const { return DraftIn(path_); }

  // Commits the reader, and gives the synced draft a new name with these parts. Returns its path.
  StatusOr<std::string> Publish(Reader& reader, std::string_view name, std::string_view suffix);

 private:
  ExportFolder(std::string path, Descriptor lock)
      : path_(std::move(path)), lock_(std::move(lock)) {}

  std::string DraftIn(const std::string& folder) const;
  // An empty file that lasts while the state names a path. It shows that the folder is the same.
  std::string MarkerIn(const std::string& folder) const { return DraftIn(folder) + ".pending"; }
  Status Commit(Reader& reader, std::string_view unfinished) const;
  Status Finish(Reader& reader, const std::string& file) const;

  std::string path_;
  Descriptor lock_;
  std::string id_;
};

}  // namespace exampled::cli
