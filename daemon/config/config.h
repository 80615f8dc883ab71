#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/conditions.h"
#include "base/status.h"
#include "daemon/workers/sandbox/worker_command.h"
#include "storage/append/worker_table.h"
#include "storage/collection/collection_limits.h"

namespace exampled::daemon {

// The users and groups that have been granted a right.
struct Principals {
  std::vector<uid_t> users;
  std::vector<gid_t> groups;
};

// The settings of one [collections.NAME] table.
struct CollectionConfig {
  Principals read;
  Principals write;
  Principals manage;
  storage::CollectionLimits limits;
  // How long an append may wait for others to share its sync.
  std::chrono::milliseconds commit_delay{0};
};

// The settings of one [workers.NAME] table.
struct WorkerConfig {
  storage::WorkerKey key;
  WorkerCommand command;
  bool replace = false;
  std::optional<std::chrono::milliseconds> every;
  Conditions conditions;
};

template <typename T>
using ByName = std::map<std::string, T, std::less<>>;

// The daemon's configuration. config/exampled.toml explains each setting.
struct Config {
  std::string socket;
  std::string state_dir;
  std::optional<uint64_t> min_free_disk;
  std::optional<uint64_t> max_daemon_memory;
  bool direct_reads = true;
  std::string sysfs = "/sys";
  std::string events_dir;
  uint64_t events_max_bytes = 64 << 20;
  ByName<CollectionConfig> collections;
  ByName<WorkerConfig> workers;
  // Who may log events to each run. The key is the part of a run's name before the first slash.
  ByName<Principals> runs;

  // Returns the default limits if the configuration has no table for the collection.
  storage::CollectionLimits LimitsOf(std::string_view collection) const {
    const auto found = collections.find(collection);
    return found == collections.end() ? storage::CollectionLimits() : found->second.limits;
  }
  std::chrono::milliseconds CommitDelayOf(std::string_view collection) const {
    const auto found = collections.find(collection);
    return found == collections.end() ? std::chrono::milliseconds(0) : found->second.commit_delay;
  }
};

// The settings from the command line. Those that were not given are empty.
struct Flags {
  std::string config_file;
  std::string socket;
  std::string state_dir;
};

// Reads the configuration file, and conf.d/*.toml beside it. Flags override the file, and the file
// overrides the defaults in the user's XDG folders. Errors name the file and line.
StatusOr<Config> LoadConfig(const Flags& flags);

// What CheckWorkers found out about one worker.
struct WorkerFinding {
  enum Kind {
    kAsConfigured,
    kWeakened,  // It accepts a lesser sandbox, and gets one.
    kCannotRun,
  };

  Kind kind;
  // Names the worker, and says what its sandbox enforces or why it cannot run.
  std::string text;
};

// Finds out whether this user could run each worker, and in what sandbox. Applications get
// installed and removed, so a worker that cannot run does not keep the daemon from starting.
std::vector<WorkerFinding> CheckWorkers(const Config& config);

}  // namespace exampled::daemon
