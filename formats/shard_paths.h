// The `name@N` shorthand for a data set that is split over N files.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "proto/status.h"

namespace exampled {

// Shard numbers have five digits.
inline constexpr uint32_t kMaxShardFiles = 99'999;

// "train@2" gives train-00000-of-00002 and train-00001-of-00002, and "train@2.gz" the same names
// with ".gz" after them. Any other path gives itself.
StatusOr<std::vector<std::string>> ShardPaths(const std::string& pattern);

// The same for reading: a missing shard is an error, and a file that is really named like
// "take@2.tfrecord" gives itself.
StatusOr<std::vector<std::string>> ExistingShardPaths(const std::string& pattern);

}  // namespace exampled
