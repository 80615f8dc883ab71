#pragma once

#include <string>
#include <string_view>

namespace exampled {

// A fresh folder, removed with everything in it.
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

// A path in the project's source tree.
std::string SourcePath(std::string_view name);

// A path in the optional collection of real files and TensorFlow's answers for them, which is
// $EXAMPLED_SHARED or ../shared. Empty if the collection is not there.
std::string SharedPath(std::string_view name);

}  // namespace exampled
