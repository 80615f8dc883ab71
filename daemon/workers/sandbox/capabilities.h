#pragma once

namespace exampled::daemon {

// Drops all capabilities of the calling thread only. It is async-signal-safe. On failure it returns
// false and sets errno.
bool DropCapabilities();

}  // namespace exampled::daemon
