#pragma once

#include <cstdint>
#include <string>

#include <exampled/client.h>

#include "base/status.h"
#include "client/cpp/channel.h"

namespace exampled::cli {

// Watches how many records one of the caller's cursors has to read.
class Backlog {
 public:
  Backlog(const ClientOptions& options, std::string collection, std::string cursor)
      : channel_(options), collection_(std::move(collection)), cursor_(std::move(cursor)) {}

  // Asks the daemon. A cursor that does not exist yet has the whole collection to read.
  Status Refresh();

  // These two are as of the last Refresh that succeeded.
  uint64_t records() const { return records_; }
  uint64_t consumed() const { return consumed_; }

 private:
  Status Count(bool through_cursor);

  Channel channel_;
  const std::string collection_;
  const std::string cursor_;
  uint64_t records_ = 0;
  uint64_t consumed_ = 0;
  // The cursor's lag before any filter.
  int64_t behind_ = 0;
};

}  // namespace exampled::cli
