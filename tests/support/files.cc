#include "tests/support/files.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace exampled {

namespace fs = std::filesystem;

// The folder is under /tmp regardless of $TMPDIR, because a socket's path must be short.
Scratch::Scratch() : path_("/tmp/exampled-test-XXXXXX") {
  if (::mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string Scratch::Path(std::string_view name) const { return fs::path(path_) / name; }

std::string Scratch::Write(std::string_view name, std::string_view content) const {
  const fs::path path = Path(name);
  fs::create_directories(path.parent_path());
  if (!(std::ofstream(path) << content << std::flush)) {
    throw std::runtime_error("cannot write " + path.string());
  }
  return path;
}

std::string ReadFile(const std::string& path) {
  const std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot read " + path);
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

std::string SourcePath(std::string_view name) { return fs::path(SOURCE_DIR) / name; }

std::string SharedPath(std::string_view name) {
  const char* chosen = std::getenv("EXAMPLED_SHARED");
  const fs::path root = chosen != nullptr ? chosen : SourcePath("../shared");
  return fs::exists(root / "corpus") ? root / name : "";
}

}  // namespace exampled
