#include "formats/tfrecord/shard_paths.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <string_view>

#include "base/text.h"

namespace exampled {
namespace {

// A file that may be there but cannot be reached is left for its reader to report.
bool IsMissing(const std::string& path) {
  return ::access(path.c_str(), F_OK) != 0 && errno == ENOENT;
}

}  // namespace

StatusOr<std::vector<std::string>> ShardPaths(const std::string& pattern) {
  const size_t at = pattern.find_last_of("@/");
  if (at == std::string::npos || pattern[at] != '@') return std::vector{pattern};
  const char* const digits = pattern.c_str() + at + 1;
  uint32_t count = 0;  // Stays 0 if the number is too large.
  const char* const suffix = std::from_chars(digits, pattern.c_str() + pattern.size(), count).ptr;
  if (suffix == digits || (*suffix != '\0' && *suffix != '.')) return std::vector{pattern};
  if (count == 0 || count > kMaxShardFiles) {
    return InvalidArgument("{}: the number of shards must be from 1 to {}", Printable(pattern),
                           Commas(kMaxShardFiles));
  }
  const std::string_view stem(pattern.data(), at);
  std::vector<std::string> paths;
  paths.reserve(count);
  for (uint32_t shard = 0; shard < count; ++shard) {
    paths.push_back(fmt::format("{}-{:05}-of-{:05}{}", stem, shard, count, suffix));
  }
  return paths;
}

StatusOr<std::vector<std::string>> ExistingShardPaths(const std::string& pattern) {
  if (!IsMissing(pattern)) return std::vector{pattern};
  ASSIGN_OR_RETURN(std::vector<std::string> paths, ShardPaths(pattern));
  if (paths.front() == pattern) return paths;
  const auto first = std::find_if(paths.begin(), paths.end(), IsMissing);
  if (first == paths.end()) return paths;
  return NotFound("{} lacks {} of its {}, starting with {}", Printable(pattern),
                  Commas(std::count_if(first, paths.end(), IsMissing)),
                  Plural(paths.size(), "shard"), Printable(*first));
}

}  // namespace exampled
