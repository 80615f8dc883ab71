#pragma once

#include <string>
#include <string_view>

namespace exampled {

// A temporary folder. Destroying it deletes the folder and everything in it.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const std::string& path() const { return path_; }
  std::string Path(std::string_view name) const;
  // Writes a file, making its folders, and returns its path.
  std::string Write(std::string_view name, std::string_view content) const;

 private:
  std::string path_;
};

std::string ReadFile(const std::string& path);

// Returns a path in the project's source tree.
std::string SourcePath(std::string_view name);

// Returns a path in the optional folder of real files and TensorFlow's answers for them, which is
// $EXAMPLED_SHARED or ../shared. The result is empty if that folder is missing.
std::string SharedPath(std::string_view name);

}  // namespace exampled
