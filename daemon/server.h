#pragma once

#include "base/status.h"
#include "daemon/config/config.h"

namespace exampled::daemon {

// Opens the store and the socket, and serves until SIGTERM or SIGINT. On SIGHUP it loads the
// configuration again from `flags`.
Status Serve(const Flags& flags, Config config);

}  // namespace exampled::daemon
