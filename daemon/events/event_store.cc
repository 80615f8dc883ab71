#include "daemon/events/event_store.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <vector>

#include <exampled/limits.h>

#include "base/text.h"
#include "exampled/proto/protocol.pb.h"
#include "formats/events/event.h"
#include "formats/events/event_reader.h"
#include "formats/tfrecord/tfrecord.h"

namespace exampled::daemon {
namespace {

namespace fs = std::filesystem;

// Validates the request's events and encodes them as TFRecords.
StatusOr<std::string> ToRecords(const wire::LogEvents& request) {
  if (static_cast<size_t>(request.events_size()) > kMaxBatchRecords)
    return InvalidArgument("a request may have at most {} events", Commas(kMaxBatchRecords));
  std::string records;
  tf::Event event;
  for (int i = 0; i < request.events_size(); ++i) {
    if (!ParseEvent(request.events(i), event))
      return InvalidArgument("event {} is not a serialized tensorflow.Event", i);
    if (event.what_case() == tf::Event::WHAT_NOT_SET)
      return InvalidArgument("event {} holds no summary, graph or anything else to log", i);
    if (!std::isfinite(event.wall_time()))
      return InvalidArgument("event {} has a wall_time that is not finite", i);
    // A version event describes the file that it was copied from, and could change how readers
    // interpret this file.
    if (event.what_case() == tf::Event::kFileVersion) continue;
    event.clear_source_metadata();
    if (event.wall_time() == 0) event.set_wall_time(WallTime());
    AppendTfRecord(event.SerializeAsString(), records);
  }
  return records;
}

// Fails if `name` would be a new run beyond kMaxRuns. Runs are counted on disk, because users make
// room by deleting folders.
Status CheckRunLimit(const std::string& folder, std::string_view name) {
  std::error_code error;
  if (!fs::is_directory(folder, error)) return OkStatus();
  ASSIGN_OR_RETURN(const std::vector<EventRun> runs, FindRuns(folder));
  size_t count = 0;
  for (const EventRun& run : runs) {
    if (run.name == kOwnRun || std::none_of(run.files.begin(), run.files.end(), IsOwnEventFile))
      continue;
    if (run.name == name) return OkStatus();
    ++count;
  }
  if (count < kMaxRuns) return OkStatus();
  return ResourceExhausted("there are {} runs, and the limit is {}; remove some folders from {}",
                           count, kMaxRuns, Printable(folder));
}

// Returns the last TensorBoard step in a run's folder, or 0 if there is none. Read errors are
// ignored, because TensorBoard cannot read that data either.
int64_t LastStep(const fs::path& folder) {
  const StatusOr<std::vector<EventRun>> runs = FindRuns(folder);
  if (!runs.ok() || runs->empty()) return 0;
  const std::vector<std::string>& files = runs->front().files;
  int64_t step = 0;
  for (auto file = files.rbegin(); file != files.rend() && step == 0; ++file) {
    if (!IsOwnEventFile(*file)) continue;
    ReadEventFile(*file, [&](const tf::Event& event) {
      if (event.has_summary()) step = std::max(step, event.step());
      return OkStatus();
    }).IgnoreError();
  }
  return step;
}

}  // namespace

Status EventStore::Log(const EventSettings& settings, const wire::LogEvents& request) {
  const std::string& run = request.run();
  RETURN_IF_ERROR(CheckRunName(run));
  if (run.substr(0, run.find('/')) == kOwnRun) {
    return PermissionDenied("the run {} is for the daemon's own activity; choose another name",
                            Quote(kOwnRun));
  }
  ASSIGN_OR_RETURN(const std::string records, ToRecords(request));
  if (records.empty()) return OkStatus();
  std::error_code error;
  if (!IsCached(settings, run) || !fs::exists(fs::path(settings.folder) / run, error))
    RETURN_IF_ERROR(CheckRunLimit(settings.folder, run));
  return Append(settings, run, records);
}

Status EventStore::LogOwn(const EventSettings& settings, tf::Event& event) {
  if (!IsCached(settings, kOwnRun))
    own_step_ = std::max(own_step_, LastStep(fs::path(settings.folder) / kOwnRun));
  event.set_step(++own_step_);
  std::string record;
  AppendTfRecord(event.SerializeAsString(), record);
  return Append(settings, kOwnRun, record);
}

bool EventStore::IsCached(const EventSettings& settings, std::string_view run) const {
  return folder_ == settings.folder && runs_.contains(run);
}

Status EventStore::Append(const EventSettings& settings, std::string_view run,
                          std::string_view records) {
  // Entries for runs that users have deleted would pile up, so the map is cleared when it grows
  // large. The remaining runs are then listed from disk again.
  if (folder_ != settings.folder || runs_.size() > 2 * kMaxRuns) runs_.clear();
  folder_ = settings.folder;
  ASSIGN_OR_RETURN(const EventFolder folder, EventFolder::Open(folder_, run));
  const auto [entry, is_new] = runs_.try_emplace(std::string(run));
  Status status = entry->second.Append(folder, records, settings.max_run_bytes);
  if (!status.ok() && is_new) {
    // A run without a file does not count towards kMaxRuns, so it must leave no folder behind.
    runs_.erase(entry);
    for (fs::path rest = run; !rest.empty() && ::rmdir((folder_ / rest).c_str()) == 0;)
      rest = rest.parent_path();
  }
  return status;
}

}  // namespace exampled::daemon
