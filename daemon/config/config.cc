#include "daemon/config/config.h"

#include <sys/un.h>

#include <filesystem>
#include <set>

#include "base/text.h"
#include "daemon/config/config_sections.h"
#include "daemon/runtime/memory_limits.h"
#include "daemon/workers/sandbox/mechanisms.h"
#include "ipc/paths.h"
#include "ipc/socket.h"

namespace exampled::daemon {
namespace {

namespace fs = std::filesystem;

Status CheckSocketPath(const std::string& path) {
  sockaddr_un address;
  return ipc::MakeAddress(path, address);
}

Status ReadFile(const std::string& path, Config& config) {
  ASSIGN_OR_RETURN(const ConfigTable file, ConfigTable::Load(path));
  RETURN_IF_ERROR(file.CheckKeys({"socket", "state_dir", "min_free_disk", "max_daemon_memory",
                                  "direct_reads", "sysfs", "events_dir", "events_max_bytes",
                                  "collections", "workers", "runs"}));
  RETURN_IF_ERROR(file.GetPath("socket", config.socket));
  if (const Status fits = CheckSocketPath(config.socket); !config.socket.empty() && !fits.ok()) {
    return file.Problem("socket", fmt::format("is no good: {}", Message(fits)));
  }
  RETURN_IF_ERROR(file.GetPath("state_dir", config.state_dir));
  RETURN_IF_ERROR(file.GetSize("min_free_disk", config.min_free_disk));
  RETURN_IF_ERROR(file.GetSize("max_daemon_memory", config.max_daemon_memory));
  if (config.max_daemon_memory && *config.max_daemon_memory < kLeastMaxMemory)
    return file.Problem("max_daemon_memory",
                        fmt::format("is {}, and must be at least \"{}MiB\"",
                                    ByteSize(*config.max_daemon_memory), kLeastMaxMemory >> 20));
  RETURN_IF_ERROR(file.Get("direct_reads", config.direct_reads));
  RETURN_IF_ERROR(file.GetPath("sysfs", config.sysfs));
  RETURN_IF_ERROR(file.GetPath("events_dir", config.events_dir));
  std::optional<uint64_t> events_max_bytes;
  RETURN_IF_ERROR(file.GetSize("events_max_bytes", events_max_bytes));
  config.events_max_bytes = events_max_bytes.value_or(config.events_max_bytes);
  return ReadSections(file, config);
}

// Reads the folder's *.toml files in order of name. The backup files that editors and package
// managers leave behind have other extensions, and are ignored.
Status ReadAdditions(const fs::path& folder, Config& config) {
  std::set<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator it(folder, error); !error && it != fs::directory_iterator();
       it.increment(error)) {
    if (it->path().extension() == ".toml" && !it->path().filename().string().starts_with('.'))
      paths.insert(*it);
  }
  if (error && error.value() != ENOENT)
    return SystemError(error.value(), Printable(folder.string()));
  for (const fs::path& path : paths) {
    ASSIGN_OR_RETURN(const ConfigTable file, ConfigTable::Load(path));
    RETURN_IF_ERROR(file.CheckKeys({"collections", "workers", "runs"}));
    RETURN_IF_ERROR(ReadSections(file, config));
  }
  return OkStatus();
}

Status ReadFiles(std::string file, Config& config) {
  bool wanted = true;
  if (file.empty()) {
    const std::string folder = ipc::UserFolder("XDG_CONFIG_HOME", ".config");
    std::error_code ignored;
    if (!fs::exists(folder, ignored)) return OkStatus();
    file = folder + "/exampled.toml";
    wanted = fs::exists(file, ignored);
  }
  if (wanted) RETURN_IF_ERROR(ReadFile(file, config));
  return ReadAdditions(fs::path(file).replace_filename("conf.d"), config);
}

}  // namespace

StatusOr<Config> LoadConfig(const Flags& flags) {
  Config config;
  RETURN_IF_ERROR(ReadFiles(flags.config_file, config));
  if (!flags.socket.empty()) config.socket = flags.socket;
  if (!flags.state_dir.empty()) config.state_dir = flags.state_dir;
  if (config.socket.empty()) config.socket = ipc::UserSocket();
  if (config.state_dir.empty()) config.state_dir = ipc::UserStateFolder();
  if (config.socket.empty() || config.state_dir.empty()) {
    return InvalidArgument("this user has no home folder; give --socket and --state-dir");
  }
  RETURN_IF_ERROR(CheckSocketPath(config.socket));
  // The path must be absolute, because SQLite takes a name that starts with "file:" for a URI.
  std::error_code error;
  config.state_dir = fs::absolute(config.state_dir, error);
  if (error) return SystemError(error.value(), "cannot find the current folder");
  if (config.events_dir.empty()) config.events_dir = fs::path(config.state_dir) / "events";
  for (auto& [name, worker] : config.workers)
    worker.command.hidden = {config.state_dir, fs::absolute(config.socket, error)};
  return config;
}

std::vector<WorkerFinding> CheckWorkers(const Config& config) {
  std::vector<WorkerFinding> findings;
  for (const auto& [name, worker] : config.workers) {
    const auto add = [&, &name = name](WorkerFinding::Kind kind, std::string_view text) {
      findings.push_back({kind, fmt::format("worker {}: {}", Quote(name), text)});
    };
    const Status usable = CheckWorkerCommand(worker.command);
    const StatusOr<Mechanisms> sandbox = usable.ok() ? ChooseMechanisms(worker.command) : usable;
    if (!sandbox.ok()) {
      add(WorkerFinding::kCannotRun, Message(sandbox.status()));
      continue;
    }
    const bool weakened = worker.command.sandbox == SandboxMode::kBestEffort && !sandbox->full();
    add(weakened ? WorkerFinding::kWeakened : WorkerFinding::kAsConfigured,
        DescribeSandbox(*sandbox));
  }
  return findings;
}

}  // namespace exampled::daemon
