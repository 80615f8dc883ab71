#pragma once

#include <string>

namespace exampled {

// Attempts one of the operations that the sandbox allows or denies. Returns 0 if it succeeded, and
// errno otherwise. `target` is a path, a process id, a port or an IPC id that belongs to the test.
int Attempt(const std::string& act, const std::string& target);

}  // namespace exampled
