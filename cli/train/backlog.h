#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <exampled/client.h>

#include "base/status.h"

namespace exampled::cli {

// Watches how many records one of the caller's cursors has to read.
class Backlog {
 public:
  Backlog(Client& client, std::string collection, std::string cursor)
      : client_(client), collection_(std::move(collection)), cursor_(std::move(cursor)) {}

  // Asks the daemon. A cursor that does not exist yet has the whole collection to read.
  Status Refresh();

  // These two are as of the last Refresh that succeeded.
  uint64_t records() const { return records_; }
  const std::optional<Time>& committed() const { return committed_; }

 private:
  Client& client_;
  const std::string collection_;
  const std::string cursor_;
  uint64_t records_ = 0;
  std::optional<Time> committed_;
  // The cursor's lag before any filter.
  int64_t behind_ = 0;
};

}  // namespace exampled::cli
