#include "daemon/config/config_table.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include "base/names.h"
#include "base/text.h"
#include "base/units.h"
#include "formats/io/encoding.h"
#include "formats/io/input.h"

namespace exampled::daemon {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxFileBytes = 1 << 20;

StatusOr<std::string> ReadText(Input input) {
  RETURN_IF_ERROR(DecodeByMark(input));
  ASSIGN_OR_RETURN(const bool too_long, input.Fill(kMaxFileBytes + 1));
  if (too_long) return InvalidArgument("the file is longer than {}", ByteSize(kMaxFileBytes));
  return std::string(input.buffered());
}

}  // namespace

// A table, with the path and the parsed root of the file that contains it.
struct ConfigTable::Node {
  std::string path;
  std::shared_ptr<const toml::table> root;
  const toml::table& table;
};

StatusOr<ConfigTable> ConfigTable::Load(const std::string& path) {
  ASSIGN_OR_RETURN(Input input, Input::Open(path));
  const StatusOr<std::string> text = ReadText(std::move(input));
  RETURN_IF_ERROR(Annotate(text.status(), Printable(path)));
  try {
    const auto root = std::make_shared<const toml::table>(toml::parse(*text));
    return ConfigTable(std::make_shared<Node>(Node{path, root, *root}));
  } catch (const toml::parse_error& error) {
    return InvalidArgument("{}:{}: {}", Printable(path), error.source().begin.line,
                           Printable(error.description()));
  }
}

Status ConfigTable::CheckKeys(std::initializer_list<std::string_view> known) const {
  for (const auto& [key, value] : node_->table) {
    if (std::find(known.begin(), known.end(), key.str()) != known.end()) continue;
    return Problem(key.str(), fmt::format("is unknown; the keys here are {}",
                                          fmt::join(known.begin(), known.end(), ", ")));
  }
  return OkStatus();
}

std::optional<std::string> ConfigTable::TextOf(std::string_view key) const {
  return node_->table[key].value_exact<std::string>();
}

Status ConfigTable::Get(std::string_view key, std::string& value) const {
  const toml::node* node = node_->table.get(key);
  if (node == nullptr) return OkStatus();
  if (!node->is_string()) return Problem(key, "must be text in quotes");
  value = node->as_string()->get();
  return OkStatus();
}

Status ConfigTable::GetPath(std::string_view key, std::string& value) const {
  if (!node_->table.contains(key)) return OkStatus();
  std::string path;
  RETURN_IF_ERROR(Get(key, path));
  if (path.empty() || path.find('\0') != std::string::npos) return Problem(key, "must be a path");
  value = ResolvePath(path);
  return OkStatus();
}

std::string ConfigTable::ResolvePath(std::string path) const {
  if (const char* home = std::getenv("HOME"); home != nullptr && path.starts_with("~/"))
    path.replace(0, 1, home);
  std::error_code ignored;
  return fs::absolute(node_->path, ignored).parent_path() / path;
}

Status ConfigTable::Get(std::string_view key, bool& value) const {
  const toml::node* node = node_->table.get(key);
  if (node == nullptr) return OkStatus();
  if (!node->is_boolean()) return Problem(key, "must be true or false, without quotes");
  value = node->as_boolean()->get();
  return OkStatus();
}

Status ConfigTable::Get(std::string_view key, std::vector<std::string>& value) const {
  const toml::node* node = node_->table.get(key);
  if (node == nullptr) return OkStatus();
  const toml::array* list = node->as_array();
  if (list == nullptr || (!list->empty() && !list->is_homogeneous(toml::node_type::string))) {
    return Problem(key, "must be a list of texts, such as [\"a\", \"b\"]");
  }
  value.clear();
  for (const toml::node& item : *list) {
    if (value.emplace_back(item.as_string()->get()).find('\0') != std::string::npos)
      return Problem(key, "has a NUL in it");
  }
  return OkStatus();
}

Status ConfigTable::GetNumber(std::string_view key, int least, int most,
                              std::optional<int>& value) const {
  const toml::node* node = node_->table.get(key);
  if (node == nullptr) return OkStatus();
  value = node->is_number() ? node->value<int>() : std::nullopt;
  if (value && *value >= least && *value <= most) return OkStatus();
  return Problem(key, fmt::format("must be a whole number from {} to {}", least, most));
}

Status ConfigTable::GetDuration(std::string_view key,
                                std::optional<std::chrono::milliseconds>& value) const {
  const toml::node* node = node_->table.get(key);
  if (node == nullptr) return OkStatus();
  if (!node->is_string())
    return Problem(key, "must be a duration in quotes, such as \"30s\" or \"30d\"");
  const auto duration = ParseDuration(node->as_string()->get());
  if (!duration.ok()) return Problem(key, Message(duration.status()));
  value = *duration;
  return duration->count() > 0 ? OkStatus() : Problem(key, "must be more than 0");
}

Status ConfigTable::GetSize(std::string_view key, std::optional<uint64_t>& value) const {
  const toml::node* node = node_->table.get(key);
  if (node == nullptr) return OkStatus();
  const auto size = ParseByteSize(node->is_integer() ? std::to_string(node->as_integer()->get())
                                                     : node->value_or(std::string()));
  if (!size.ok()) return Problem(key, Message(size.status()));
  value = *size;
  return OkStatus();
}

Status ConfigTable::ForEachTable(
    std::string_view key, std::string_view kind,
    absl::FunctionRef<Status(const std::string& name, const ConfigTable&)> visit) const {
  const toml::node* node = node_->table.get(key);
  if (node == nullptr) return OkStatus();
  const auto inner = [this](const toml::node& table) {
    return ConfigTable(std::make_shared<Node>(Node{node_->path, node_->root, *table.as_table()}));
  };
  const std::string form = fmt::format("must be a table, written as [{}.NAME]", key);
  if (!node->is_table()) return Problem(key, form);
  for (const auto& [name, table] : *node->as_table()) {
    if (!table.is_table()) return inner(*node).Problem(name.str(), form);
    if (const Status valid = CheckName(kind, name.str()); !valid.ok()) {
      return inner(*node).Problem(name.str(), fmt::format("is no good: {}", Message(valid)));
    }
    RETURN_IF_ERROR(visit(std::string(name.str()), inner(table)));
  }
  return OkStatus();
}

Status ConfigTable::Problem(std::string_view key, std::string_view problem) const {
  const toml::node* node = node_->table.get(key);
  const toml::source_region& source = node != nullptr ? node->source() : node_->table.source();
  return InvalidArgument("{}:{}: {} {}", Printable(node_->path), source.begin.line, Quote(key),
                         problem);
}

}  // namespace exampled::daemon
