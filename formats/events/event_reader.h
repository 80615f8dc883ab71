// Functions that find and read TensorBoard event files, written by any program.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "base/status.h"
#include "exampled/proto/event.pb.h"

namespace exampled {

// The size limit for one event. It is far more than the graph of a large model needs.
inline constexpr size_t kMaxEventBytes = 256 << 20;

// Fields, text and numbers take more memory once parsed and printed than in the file, so they have
// limits of their own. Graphs, images and other opaque bytes do not grow.
inline constexpr size_t kMaxEventFields = 1'000'000;
inline constexpr size_t kMaxEventShownBytes = 16 << 20;

// One training run: a folder of event files.
struct EventRun {
  // The folder's path relative to the one that was searched, or "." for that one itself.
  std::string name;
  // The files' paths, sorted by name, which is the order in which TensorBoard reads them.
  std::vector<std::string> files;
};

// Returns, sorted, the folders at or below `path` that have files with "tfevents" in their names.
// Links to folders are not followed. If `path` is a file, it is the only file of the run ".".
StatusOr<std::vector<EventRun>> FindRuns(const std::string& path);

// The problems that were found in an event file that could still be read.
struct EventFileProblems {
  // Set if the file ends in part of a record, as it may while it is written or after a crash.
  Status unfinished;
  // The first damage that made an event unreadable. Later events were read if they could be found.
  Status damage;
};

// Calls `visit` for each event in a file. Fails if the file cannot be opened or is not an event
// file, and stops at the first error that `visit` returns.
StatusOr<EventFileProblems> ReadEventFile(const std::string& path,
                                          absl::FunctionRef<Status(const tf::Event&)> visit);

}  // namespace exampled
