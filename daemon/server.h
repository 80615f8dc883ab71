#pragma once

#include "daemon/config.h"
#include "proto/status.h"

namespace exampled::daemon {

// Opens the store and the socket, and serves until SIGTERM or SIGINT.
Status Serve(const Config& config);

}  // namespace exampled::daemon
