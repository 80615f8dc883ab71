// The parts of the configuration that applications may add to.
#pragma once

#include "daemon/config/config.h"
#include "daemon/config/config_table.h"

namespace exampled::daemon {

// Adds a file's [collections], [workers] and [runs]. Lists of users add up over files; anything
// else may be set only once.
Status ReadSections(const ConfigTable& file, Config& config);

}  // namespace exampled::daemon
