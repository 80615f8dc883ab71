#include <CLI/CLI.hpp>

#include "daemon/config.h"
#include "daemon/log.h"
#include "daemon/server.h"

int main(int argc, char** argv) {
  namespace daemon = exampled::daemon;
  CLI::App app("Keeps training examples on this device, and streams them to trainers.", "exampled");
  daemon::Flags flags;
  bool check_config = false;
  app.add_option("--config", flags.config_file,
                 "Default: ~/.config/exampled/exampled.toml, if there")
      ->type_name("FILE");
  app.add_option("--socket", flags.socket, "Default: $XDG_RUNTIME_DIR/exampled.sock")
      ->type_name("PATH");
  app.add_option("--state-dir", flags.state_dir,
                 "The store's folder. Default: ~/.local/state/exampled")
      ->type_name("DIR");
  app.add_flag("--check-config", check_config, "Check the configuration, and exit");
  app.set_version_flag("--version", "exampled " EXAMPLED_VERSION);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  const absl::StatusOr<daemon::Config> config = daemon::LoadConfig(flags);
  if (!config.ok()) {
    fmt::print(stderr, "exampled: {}\n", exampled::Message(config.status()));
    return 1;
  }
  if (check_config) {
    fmt::print(stderr, "exampled: the configuration is valid\n");
    return 0;
  }
  daemon::StartLogging();
  const absl::Status status = daemon::Serve(*config);
  if (!status.ok()) daemon::LogLine(daemon::Severity::kError, exampled::Message(status));
  return status.ok() ? 0 : 1;
}
