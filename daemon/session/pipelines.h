#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>

#include "base/message_declarations.h"
#include "storage/append/sources.h"

namespace exampled::daemon {

// A tracker of one connection's pipelined appends. It records which batches of a source were sent
// behind which, so that those behind a failed batch fail too. See REFUSALS in protocol.proto.
class Pipelines {
 public:
  // `connection` must be higher than the number of every earlier connection.
  explicit Pipelines(uint64_t connection) : connection_(connection) {}

  // Call it for each append as it arrives. Returns null if the append has no source.
  std::shared_ptr<storage::Pipeline> Join(const wire::Append& append);
  // Call it with what Join returned, before the append is answered.
  void Leave(const wire::Append& append, std::shared_ptr<storage::Pipeline> pipeline, bool failed);

  // Returns whether so many sources are tracked that the connection should be closed to free them.
  bool full() const { return latest_.size() > kMaxRemembered; }

 private:
  static constexpr size_t kMaxRemembered = 1024;

  // A source's current pipeline, and the sequence number of its last batch.
  struct Latest {
    std::shared_ptr<storage::Pipeline> pipeline;
    uint64_t sequence = 0;
  };

  const uint64_t connection_;
  // The key is a hash of the source. Only sources whose last batch is unanswered or has failed have
  // an entry.
  std::unordered_map<uint64_t, Latest> latest_;
};

}  // namespace exampled::daemon
