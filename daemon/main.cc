#include <sys/stat.h>

#include <CLI/CLI.hpp>

#include "base/files.h"
#include "base/protobuf.h"
#include "daemon/config/config.h"
#include "daemon/runtime/log.h"
#include "daemon/server.h"
#include "storage/maintenance/offline.h"

namespace exampled::daemon {
namespace {

// The parsed command line.
struct Options {
  Flags flags;
  bool check_config = false;
  std::string restore;
  bool repair = false;
};

void Say(std::string_view message) { fmt::print(stderr, "exampled: {}\n", message); }

Status CheckConfig(const Config& config) {
  bool all_can_run = true;
  for (const WorkerFinding& finding : CheckWorkers(config)) {
    Say(finding.text);
    all_can_run &= finding.kind != WorkerFinding::kCannotRun;
  }
  if (!all_can_run)
    return FailedPrecondition("the configuration is valid, but not every worker can run");
  Say("the configuration is valid");
  return OkStatus();
}

Status Maintain(const Options& options, const Config& config) {
  ::umask(077);
  if (options.repair) {
    ASSIGN_OR_RETURN(const std::vector<std::string> dropped, storage::Repair(config.state_dir));
    for (const std::string& line : dropped) Say("dropped " + line);
    Say(dropped.empty() ? "rebuilt the store, and dropped nothing" : "rebuilt the store");
    return OkStatus();
  }
  RETURN_IF_ERROR(storage::Restore(config.state_dir, options.restore));
  Say("restored the store");
  return OkStatus();
}

int Run(const Options& options) {
  const StatusOr<Config> config = LoadConfig(options.flags);
  const bool serve = !options.check_config && !options.repair && options.restore.empty();
  if (serve) StartLogging();
  const Status status = !config.ok()           ? config.status()
                        : serve                ? Serve(options.flags, *config)
                        : options.check_config ? CheckConfig(*config)
                                               : Maintain(options, *config);
  if (status.ok()) return 0;
  serve ? LogLine(Severity::kError, Message(status)) : Say(Message(status));
  return 1;
}

}  // namespace
}  // namespace exampled::daemon

int main(int argc, char** argv) {
  exampled::ReserveStandardDescriptors();
  exampled::SilenceProtobufLog();
  CLI::App app("Keeps training examples on this device, and streams them to trainers.", "exampled");
  exampled::daemon::Options options;
  app.add_option("--config", options.flags.config_file,
                 "Default: ~/.config/exampled/exampled.toml, if there")
      ->type_name("FILE");
  app.add_option("--socket", options.flags.socket, "Default: $XDG_RUNTIME_DIR/exampled.sock")
      ->type_name("PATH");
  app.add_option("--state-dir", options.flags.state_dir,
                 "The store's folder. Default: ~/.local/state/exampled")
      ->type_name("DIR");
  CLI::Option* check =
      app.add_flag("--check-config", options.check_config, "Check the configuration, and exit");
  CLI::Option* repair = app.add_flag("--repair", options.repair,
                                     "Drop what is damaged from a stopped store, and exit")
                            ->excludes(check);
  app.add_option("--restore", options.restore, "Replace a stopped store with a backup, and exit")
      ->type_name("FILE")
      ->check(CLI::ExistingFile.description(""))
      ->excludes(check, repair);
  app.set_version_flag("--version", "exampled " EXAMPLED_VERSION);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return exampled::daemon::Run(options);
}
