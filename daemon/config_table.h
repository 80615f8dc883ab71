// Typed access to a TOML table, with errors that name the file and the line.
#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>

#include "proto/status.h"

namespace exampled::daemon {

class ConfigTable {
 public:
  static StatusOr<ConfigTable> Load(const std::string& path);

  // Refuses any other key.
  Status CheckKeys(std::initializer_list<std::string_view> known) const;

  // Each leaves `value` alone if the key is absent.
  Status Get(std::string_view key, std::string& value) const;
  // A relative path starts from the file's folder, and "~/" from the home folder.
  Status GetPath(std::string_view key, std::string& value) const;

  // "FILE:LINE: KEY PROBLEM"
  Status Problem(std::string_view key, std::string_view problem) const;

 private:
  struct Node;
  explicit ConfigTable(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

  std::shared_ptr<const Node> node_;
};

}  // namespace exampled::daemon
