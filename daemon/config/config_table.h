// Typed access to a TOML table, with errors that name the file and the line.
#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/functional/function_ref.h>

#include "base/status.h"

namespace exampled::daemon {

class ConfigTable {
 public:
  static StatusOr<ConfigTable> Load(const std::string& path);

  // Refuses any other key.
  Status CheckKeys(std::initializer_list<std::string_view> known) const;

  // Each leaves `value` alone if the key is absent.
  Status Get(std::string_view key, std::string& value) const;
  Status Get(std::string_view key, bool& value) const;
  Status Get(std::string_view key, std::vector<std::string>& value) const;
  Status GetNumber(std::string_view key, int least, int most, std::optional<int>& value) const;
  Status GetDuration(std::string_view key, std::optional<std::chrono::milliseconds>& value) const;
  Status GetSize(std::string_view key, std::optional<uint64_t>& value) const;
  // A relative path starts from the file's folder, and "~/" from the home folder.
  Status GetPath(std::string_view key, std::string& value) const;

  std::string ResolvePath(std::string path) const;

  // Visits each [KEY.NAME]. `kind` is what the names are for, such as "worker".
  Status ForEachTable(
      std::string_view key, std::string_view kind,
      absl::FunctionRef<Status(const std::string& name, const ConfigTable&)> visit) const;

  // "FILE:LINE: KEY PROBLEM"
  Status Problem(std::string_view key, std::string_view problem) const;

 private:
  struct Node;
  explicit ConfigTable(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

  std::shared_ptr<const Node> node_;
};

}  // namespace exampled::daemon
