// The parser for the sections of the configuration that applications may extend from conf.d.
#pragma once

#include "daemon/config/config.h"
#include "daemon/config/config_table.h"

namespace exampled::daemon {

// Adds a file's [collections], [workers] and [runs] to `config`. Lists of users from several files
// are merged. Anything else may be set only once.
Status ReadSections(const ConfigTable& file, Config& config);

}  // namespace exampled::daemon
