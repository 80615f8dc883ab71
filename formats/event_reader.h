// Reading event files, whoever wrote them.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "exampled/proto/event.pb.h"
#include "proto/status.h"

namespace exampled {

// Far more than the graph of a large model.
inline constexpr size_t kMaxEventBytes = 256 << 20;

// Of an event's parts, only graphs, images and other opaque bytes take no more memory when parsed
// and shown than in the file. These bound the others.
inline constexpr size_t kMaxEventFields = 1'000'000;
inline constexpr size_t kMaxEventShownBytes = 16 << 20;

struct EventRun {
  // Its folder's path below the one that was searched, or ".".
  std::string name;
  // In the order in which TensorBoard reads them, which is by name.
  std::vector<std::string> files;
};

// The folders at or below `path` that have files with "tfevents" in their names, sorted. Links to
// folders are not followed. A `path` that is not a folder is the one file of the run ".".
StatusOr<std::vector<EventRun>> FindRuns(const std::string& path);

struct EventFileFlaws {
  // Set if the file ends in part of a record, as it may while it is written or after a crash.
  Status unfinished;
  // The first thing that made events unreadable. Any that could be found after it were read.
  Status damage;
};

// Fails if the file cannot be opened or is of another kind, or with the first error of `visit`.
StatusOr<EventFileFlaws> ReadEventFile(const std::string& path,
                                       absl::FunctionRef<Status(const tf::Event&)> visit);

}  // namespace exampled
