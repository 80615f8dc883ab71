#include "daemon/config.h"

#include <sys/un.h>

#include <filesystem>

#include "daemon/config_table.h"
#include "ipc/paths.h"
#include "ipc/socket.h"

namespace exampled::daemon {
namespace {

namespace fs = std::filesystem;

Status CheckSocketPath(const std::string& path) {
  sockaddr_un address;
  return ipc::MakeAddress(path, address);
}

std::string UserConfigFile() {
  const std::string folder = ipc::UserFolder("XDG_CONFIG_HOME", ".config");
  const std::string path = folder + "/exampled.toml";
  std::error_code ignored;
  return !folder.empty() && fs::exists(path, ignored) ? path : "";
}

Status ReadFile(const std::string& path, Config& config) {
  ASSIGN_OR_RETURN(const ConfigTable file, ConfigTable::Load(path));
  RETURN_IF_ERROR(file.CheckKeys({"socket", "state_dir"}));
  RETURN_IF_ERROR(file.GetPath("socket", config.socket));
  if (const Status fits = CheckSocketPath(config.socket); !config.socket.empty() && !fits.ok()) {
    return file.Problem("socket", fmt::format("is no good: {}", Message(fits)));
  }
  return file.GetPath("state_dir", config.state_dir);
}

}  // namespace

StatusOr<Config> LoadConfig(const Flags& flags) {
  Config config;
  const std::string file = flags.config_file.empty() ? UserConfigFile() : flags.config_file;
  if (!file.empty()) RETURN_IF_ERROR(ReadFile(file, config));
  if (!flags.socket.empty()) config.socket = flags.socket;
  if (!flags.state_dir.empty()) config.state_dir = flags.state_dir;
  if (config.socket.empty()) config.socket = ipc::UserSocket();
  if (config.state_dir.empty()) config.state_dir = ipc::UserStateFolder();
  if (config.socket.empty() || config.state_dir.empty()) {
    return InvalidArgument("this user has no home folder; give --socket and --state-dir");
  }
  RETURN_IF_ERROR(CheckSocketPath(config.socket));
  // SQLite would take a relative name that starts with "file:" for a URI.
  std::error_code error;
  config.state_dir = fs::absolute(config.state_dir, error);
  if (error) return SystemError(error.value(), "cannot find the current folder");
  return config;
}

}  // namespace exampled::daemon
