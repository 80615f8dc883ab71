#pragma once

#include <sys/types.h>

namespace exampled {

// Kills and reaps the process group `group`, whose leader is a child of this process, and then all
// other descendants. This process must be a subreaper to find those. It is async-signal-safe.
void KillDescendants(pid_t group);

}  // namespace exampled
