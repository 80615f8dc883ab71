// The `name@N` shorthand for a data set that is split over N files.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/status.h"

namespace exampled {

// Shard numbers have five digits.
inline constexpr uint32_t kMaxShardFiles = 99'999;

// Expands "train@2" to train-00000-of-00002 and train-00001-of-00002, and "train@2.gz" to the same
// names with ".gz" after them. Any other path is returned as it is.
StatusOr<std::vector<std::string>> ShardPaths(const std::string& pattern);

// Expands a pattern for reading, and fails if a shard is missing. The path of an existing file,
// such as "take@2.tfrecord", is returned as it is.
StatusOr<std::vector<std::string>> ExistingShardPaths(const std::string& pattern);

}  // namespace exampled
