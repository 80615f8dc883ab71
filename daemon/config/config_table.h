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

// One table of a parsed configuration file. Copies share the parsed file and keep it alive.
class ConfigTable {
 public:
  static StatusOr<ConfigTable> Load(const std::string& path);

  // Fails if the table has a key that is not in `known`.
  Status CheckKeys(std::initializer_list<std::string_view> known) const;

  // Returns the value if it is text, for a key that may have other types too.
  std::optional<std::string> TextOf(std::string_view key) const;

  // Each getter leaves `value` unchanged if the key is absent.
  Status Get(std::string_view key, std::string& value) const;
  Status Get(std::string_view key, bool& value) const;
  Status Get(std::string_view key, std::vector<std::string>& value) const;
  Status GetNumber(std::string_view key, int least, int most, std::optional<int>& value) const;
  Status GetDuration(std::string_view key, std::optional<std::chrono::milliseconds>& value) const;
  Status GetSize(std::string_view key, std::optional<uint64_t>& value) const;
  // These resolve a relative path against the file's folder, and "~/" against the home folder.
  Status GetPath(std::string_view key, std::string& value) const;

  std::string ResolvePath(std::string path) const;

  // Visits each table [KEY.NAME]. `kind`, such as "worker", says in errors what the names denote.
  Status ForEachTable(
      std::string_view key, std::string_view kind,
      absl::FunctionRef<Status(const std::string& name, const ConfigTable&)> visit) const;

  // Returns an error of the form "FILE:LINE: KEY PROBLEM".
  Status Problem(std::string_view key, std::string_view problem) const;

 private:
  struct Node;
  explicit ConfigTable(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

  std::shared_ptr<const Node> node_;
};

}  // namespace exampled::daemon
