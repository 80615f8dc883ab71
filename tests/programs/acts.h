#pragma once

#include <string>

namespace exampled {

// Tries one of the things that the sandbox rules on. Returns 0 if it worked, and otherwise errno.
// `target` is a path, a process id, a port or an IPC id that belongs to the test.
int Attempt(const std::string& act, const std::string& target);

}  // namespace exampled
