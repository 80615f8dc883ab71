#include "ipc/paths.h"

#include <pwd.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

namespace exampled::ipc {
namespace {

std::string AbsolutePathIn(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && value[0] == '/' ? value : "";
}

std::string Home() {
  if (std::string home = AbsolutePathIn("HOME"); !home.empty()) return home;
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> strings;
  ::getpwuid_r(::geteuid(), &entry, strings.data(), strings.size(), &found);
  return found != nullptr ? entry.pw_dir : "";
}

bool Exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

}  // namespace

std::string UserFolder(const char* variable, const char* fallback) {
  if (const std::string base = AbsolutePathIn(variable); !base.empty()) return base + "/exampled";
  const std::string home = Home();
  return home.empty() ? "" : home + "/" + fallback + "/exampled";
}

std::string UserStateFolder() { return UserFolder("XDG_STATE_HOME", ".local/state"); }

std::string UserSocket() {
  std::string folder = AbsolutePathIn("XDG_RUNTIME_DIR");
  if (folder.empty()) folder = UserStateFolder();
  return folder.empty() ? "" : folder + "/exampled.sock";
}

std::string DefaultSocket() {
  const char* chosen = std::getenv("EXAMPLED_SOCKET");
  if (chosen != nullptr && chosen[0] != 0) return chosen;
  std::string user = UserSocket();
  if (user.empty() || (!Exists(user) && Exists(kSystemSocket))) return kSystemSocket;
  return user;
}

}  // namespace exampled::ipc
