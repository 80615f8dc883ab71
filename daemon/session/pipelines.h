#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>

#include "base/message_declarations.h"
#include "storage/append/sources.h"

namespace exampled::daemon {

// Tracks which of one connection's appends were sent behind which, so that the batches behind a
// failed one fail too. See REFUSALS in protocol.proto.
class Pipelines {
 public:
  // `connection` is higher than that of every earlier connection.
  explicit Pipelines(uint64_t connection) : connection_(connection) {}

  // Call it for each append as it arrives. Returns null if the append has no source.
  std::shared_ptr<storage::Pipeline> Join(const wire::Append& append);
  // Call it with what Join returned, before the append is answered.
  void Leave(const wire::Append& append, std::shared_ptr<storage::Pipeline> pipeline, bool failed);

  // Whether it remembers so many failures that the connection should be closed to forget them.
  bool full() const { return latest_.size() > kMaxRemembered; }

 private:
  static constexpr size_t kMaxRemembered = 1024;

  struct Latest {
    std::shared_ptr<storage::Pipeline> pipeline;
    uint64_t sequence = 0;
  };

  const uint64_t connection_;
  // By a hash of the source. It has only the sources whose last batch is unanswered or has failed.
  std::unordered_map<uint64_t, Latest> latest_;
};

}  // namespace exampled::daemon
