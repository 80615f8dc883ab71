// The default paths of the daemon's socket and folders.
#pragma once

#include <string>

namespace exampled::ipc {

inline constexpr char kSystemSocket[] = "/run/exampled.sock";

// Returns the "exampled" folder under the XDG base directory that `variable` names. If that is not
// set to an absolute path, the base is `fallback` in the home folder, and the result is empty if
// the user has no home.
std::string UserFolder(const char* variable, const char* fallback);

std::string UserStateFolder();

// Returns the path of the user's socket, in $XDG_RUNTIME_DIR or else in the user's state folder.
std::string UserSocket();

// Returns $EXAMPLED_SOCKET if it is set. Otherwise it returns the user's socket, unless only the
// system's socket exists.
std::string DefaultSocket();

}  // namespace exampled::ipc
