// Where daemons listen unless they are told otherwise.
#pragma once

#include <string>

namespace exampled::ipc {

inline constexpr char kSystemSocket[] = "/run/exampled.sock";

// The "exampled" folder under an XDG base directory, which is `fallback` in the home folder if
// `variable` is not set to an absolute path. Empty if the user has no home.
std::string UserFolder(const char* variable, const char* fallback);

std::string UserStateFolder();

// In $XDG_RUNTIME_DIR, or else in the user's state folder.
std::string UserSocket();

// $EXAMPLED_SOCKET; else the user's socket, unless only the system's exists.
std::string DefaultSocket();

}  // namespace exampled::ipc
