#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "daemon/conditions/conditions.h"
#include "daemon/workers/sandbox/worker_command.h"
#include "storage/append/worker_table.h"
#include "storage/collection/collection_limits.h"

namespace exampled::daemon {

struct Principals {
  std::vector<uid_t> users;
  std::vector<gid_t> groups;
};

struct CollectionConfig {
  Principals read;
  Principals write;
  Principals manage;
  storage::CollectionLimits limits;
};

struct WorkerConfig {
  storage::WorkerKey key;
  WorkerCommand command;
  bool replace = false;
  std::optional<std::chrono::milliseconds> every;
  Conditions conditions;
};

template <typename T>
using ByName = std::map<std::string, T, std::less<>>;

// config/exampled.toml says what each of these means.
struct Config {
  std::string socket;
  std::string state_dir;
  std::optional<uint64_t> min_free_disk;
  bool direct_reads = true;
  std::string sysfs = "/sys";
  std::string events_dir;
  uint64_t events_max_bytes = 64 << 20;
  ByName<CollectionConfig> collections;
  ByName<WorkerConfig> workers;
  // Who may log events to the runs whose names start with this one.
  ByName<Principals> runs;

  // The defaults, if the collection has no table.
  storage::CollectionLimits LimitsOf(std::string_view collection) const {
    const auto found = collections.find(collection);
    return found == collections.end() ? storage::CollectionLimits() : found->second.limits;
  }
};

// From the command line; empty where not given.
struct Flags {
  std::string config_file;
  std::string socket;
  std::string state_dir;
};

// Reads the file, and conf.d/*.toml beside it. Flags win over the file, and the file over the
// user's XDG folders. Errors name the file and line.
StatusOr<Config> LoadConfig(const Flags& flags);

// One error for each worker that this user could not run. Applications come and go, so this does
// not keep the daemon from starting.
std::vector<Status> CheckWorkers(const Config& config);

}  // namespace exampled::daemon
