#pragma once

#include <string>

#include "proto/status.h"

namespace exampled::daemon {

struct Config {
  std::string socket;
  std::string state_dir;
};

// From the command line; empty where not given.
struct Flags {
  std::string config_file;
  std::string socket;
  std::string state_dir;
};

// Flags win over the file, and the file over the user's XDG folders. Errors name the file and line.
StatusOr<Config> LoadConfig(const Flags& flags);

}  // namespace exampled::daemon
