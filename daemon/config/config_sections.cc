#include "daemon/config/config_sections.h"

#include <grp.h>
#include <pwd.h>

#include <exampled/limits.h>

#include "base/names.h"
#include "base/text.h"
#include "base/units.h"
#include "storage/read/ordering.h"

namespace exampled::daemon {
namespace {

std::optional<uint32_t> FindId(const std::string& name, bool is_group) {
  if (const group* found = is_group ? ::getgrnam(name.c_str()) : nullptr) return found->gr_gid;
  if (const passwd* found = is_group ? nullptr : ::getpwnam(name.c_str())) return found->pw_uid;
  const StatusOr<uint64_t> number = ParseWholeNumber(name, 0, UINT32_MAX - 1);
  return number.ok() ? std::optional<uint32_t>(*number) : std::nullopt;
}

Status AddPrincipals(const ConfigTable& table, std::string_view key, Principals& to) {
  std::vector<std::string> names;
  RETURN_IF_ERROR(table.Get(key, names));
  for (const std::string& name : names) {
    const bool is_group = name.starts_with('@');
    const std::optional<uint32_t> id = FindId(name.substr(is_group ? 1 : 0), is_group);
    if (!id)
      return table.Problem(
          key, fmt::format("names {}, which is no {}", Quote(name), is_group ? "group" : "user"));
    (is_group ? to.groups : to.users).push_back(*id);
  }
  return OkStatus();
}

Status ReadQuota(const ConfigTable& table, std::string_view key, std::optional<uint64_t>& quota) {
  std::optional<uint64_t> bytes;
  RETURN_IF_ERROR(table.GetSize(key, bytes));
  if (bytes && quota) return table.Problem(key, "is set in an earlier file too");
  if (bytes == 0U) return table.Problem(key, "would keep nothing; leave it out for the default");
  if (bytes) quota = bytes;
  return OkStatus();
}

Status ReadCommitDelay(const ConfigTable& table, std::chrono::milliseconds& commit_delay) {
  // By default, the clients give up on a daemon that has not answered an append for 30 s.
  constexpr std::chrono::seconds kLongest{20};
  std::optional<std::chrono::milliseconds> delay;
  RETURN_IF_ERROR(table.GetDuration("commit_delay", delay));
  if (!delay) return OkStatus();
  if (commit_delay.count() != 0)
    return table.Problem("commit_delay", "is set in an earlier file too");
  if (*delay > kLongest) {
    return table.Problem("commit_delay",
                         "can be at most 20s, because clients would take a longer wait for a hang");
  }
  commit_delay = *delay;
  return OkStatus();
}

// Reads the keys that say which records stay when there are too many.
Status ReadKeeping(const ConfigTable& table, storage::CollectionLimits& limits) {
  std::optional<int> max_records;
  RETURN_IF_ERROR(table.GetNumber("max_records", 1, INT32_MAX, max_records));
  if (max_records && limits.max_records)
    return table.Problem("max_records", "is set in an earlier file too");
  if (max_records) limits.max_records = *max_records;
  std::string keep = limits.reservoir ? "reservoir" : "newest";
  RETURN_IF_ERROR(table.Get("keep", keep));
  if (keep != "newest" && keep != "reservoir")
    return table.Problem("keep", R"(must be "newest" or "reservoir")");
  if (limits.reservoir && keep == "newest")
    return table.Problem("keep", "is set in an earlier file too");
  limits.reservoir = keep == "reservoir";
  if (table.TextOf("keep_by") && !limits.keep_by.empty())
    return table.Problem("keep_by", "is set in an earlier file too");
  RETURN_IF_ERROR(table.Get("keep_by", limits.keep_by));
  if (table.TextOf("keep_by") && !storage::CheckFeatureName(limits.keep_by).ok())
    return table.Problem("keep_by", "must be the name of a feature");
  if (limits.has_quota() || !limits.evicts()) return OkStatus();
  return table.Problem(limits.reservoir ? "keep" : "keep_by",
                       "has no effect without max_records or max_bytes");
}

Status ReadCollection(const ConfigTable& table, CollectionConfig& collection) {
  RETURN_IF_ERROR(
      table.CheckKeys({"max_age", "max_bytes", "max_records", "keep", "keep_by", "max_token_bytes",
                       "max_source_bytes", "max_state_bytes", "max_total_state_bytes", "compress",
                       "commit_delay", "read", "write", "manage"}));
  RETURN_IF_ERROR(AddPrincipals(table, "read", collection.read));
  RETURN_IF_ERROR(AddPrincipals(table, "write", collection.write));
  RETURN_IF_ERROR(AddPrincipals(table, "manage", collection.manage));
  storage::CollectionLimits& limits = collection.limits;
  std::optional<std::chrono::milliseconds> max_age;
  RETURN_IF_ERROR(table.GetDuration("max_age", max_age));
  if (max_age && limits.max_age_ms)
    return table.Problem("max_age", "is set in an earlier file too");
  if (max_age) limits.max_age_ms = max_age->count();
  RETURN_IF_ERROR(ReadQuota(table, "max_bytes", limits.max_bytes));
  RETURN_IF_ERROR(ReadQuota(table, "max_token_bytes", limits.max_token_bytes));
  RETURN_IF_ERROR(ReadKeeping(table, limits));
  RETURN_IF_ERROR(ReadQuota(table, "max_source_bytes", limits.max_source_bytes));
  RETURN_IF_ERROR(table.Get("compress", limits.compress));
  RETURN_IF_ERROR(ReadCommitDelay(table, collection.commit_delay));
  RETURN_IF_ERROR(ReadQuota(table, "max_state_bytes", limits.max_state_bytes));
  if (limits.max_state_bytes > kLargestStateBytes)
    return table.Problem("max_state_bytes", "can be at most 1GiB");
  return ReadQuota(table, "max_total_state_bytes", limits.max_total_state_bytes);
}

Status ReadSandboxMode(const ConfigTable& table, SandboxMode& mode) {
  bool on = true;
  if (table.Get("sandbox", on).ok()) {
    mode = on ? SandboxMode::kFull : SandboxMode::kOff;
  } else if (table.TextOf("sandbox") == "best-effort") {
    mode = SandboxMode::kBestEffort;
  } else {
    return table.Problem("sandbox", "must be true or false, or \"best-effort\"");
  }
  return OkStatus();
}

Status ReadCommand(const ConfigTable& table, WorkerCommand& command) {
  RETURN_IF_ERROR(table.Get("command", command.argv));
  if (command.argv.empty() || command.argv[0].empty()) {
    return table.Problem("command", "must be a list that starts with the program's path");
  }
  command.argv[0] = table.ResolvePath(command.argv[0]);
  RETURN_IF_ERROR(table.Get("read_only", command.read_only));
  for (std::string& path : command.read_only) {
    if (path.empty()) return table.Problem("read_only", "has an empty path");
    path = table.ResolvePath(path);
  }
  std::optional<std::chrono::milliseconds> timeout;
  std::optional<uint64_t> max_memory;
  RETURN_IF_ERROR(table.GetDuration("timeout", timeout));
  RETURN_IF_ERROR(table.GetSize("max_memory", max_memory));
  command.timeout = timeout.value_or(command.timeout);
  command.max_memory_bytes = max_memory.value_or(command.max_memory_bytes);
  return ReadSandboxMode(table, command.sandbox);
}

Status ReadWorker(const ConfigTable& table, WorkerConfig& worker) {
  RETURN_IF_ERROR(table.CheckKeys({"command", "collection", "population", "task", "read_only",
                                   "timeout", "max_memory", "sandbox", "replace", "every",
                                   "on_mains", "min_battery", "max_temperature", "min_free_disk"}));
  RETURN_IF_ERROR(ReadCommand(table, worker.command));
  RETURN_IF_ERROR(table.Get("collection", worker.key.collection));
  if (const Status name = CheckName("collection", worker.key.collection); !name.ok()) {
    return table.Problem("collection",
                         fmt::format("must name the worker's collection: {}", Message(name)));
  }
  RETURN_IF_ERROR(table.Get("population", worker.key.population));
  RETURN_IF_ERROR(table.Get("task", worker.key.task));
  RETURN_IF_ERROR(table.Get("replace", worker.replace));
  RETURN_IF_ERROR(table.GetDuration("every", worker.every));
  Conditions& conditions = worker.conditions;
  RETURN_IF_ERROR(table.Get("on_mains", conditions.on_mains));
  RETURN_IF_ERROR(table.GetNumber("min_battery", 0, 100, conditions.min_battery_percent));
  RETURN_IF_ERROR(table.GetNumber("max_temperature", -50, 150, conditions.max_temperature_celsius));
  return table.GetSize("min_free_disk", conditions.min_free_disk_bytes);
}

Status AddWorker(const std::string& name, const ConfigTable& table, Config& config) {
  if (config.workers.contains(name))
    return table.Problem(name, "is a worker in an earlier file too");
  WorkerConfig worker{.key = {.name = name}};
  RETURN_IF_ERROR(ReadWorker(table, worker));
  for (const auto& [other_name, other] : config.workers) {
    if (other.key.collection != worker.key.collection || (!other.replace && !worker.replace))
      continue;
    return table.Problem(
        "collection", fmt::format("is also worker {}'s, and a worker that replaces must be alone",
                                  Quote(other_name)));
  }
  config.workers.emplace(name, std::move(worker));
  return OkStatus();
}

}  // namespace

Status ReadSections(const ConfigTable& file, Config& config) {
  RETURN_IF_ERROR(file.ForEachTable("collections", "collection",
                                    [&](const std::string& name, const ConfigTable& table) {
                                      return ReadCollection(table, config.collections[name]);
                                    }));
  RETURN_IF_ERROR(file.ForEachTable("workers", "worker",
                                    [&](const std::string& name, const ConfigTable& table) {
                                      return AddWorker(name, table, config);
                                    }));
  return file.ForEachTable("runs", "run", [&](const std::string& name, const ConfigTable& table) {
    RETURN_IF_ERROR(table.CheckKeys({"write"}));
    return AddPrincipals(table, "write", config.runs[name]);
  });
}

}  // namespace exampled::daemon
