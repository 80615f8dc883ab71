#include "daemon/session/pipelines.h"

#include "base/bytes.h"
#include "exampled/proto/protocol.pb.h"

namespace exampled::daemon {
namespace {

// The hash includes the lease, so a source that is claimed again counts as a different source.
uint64_t HashOfSource(const wire::Append& append) {
  const std::hash<std::string> hash;
  return Mix64(Mix64(hash(append.collection())) + hash(append.source().name())) +
         append.source().lease();
}

}  // namespace

std::shared_ptr<storage::Pipeline> Pipelines::Join(const wire::Append& append) {
  if (!append.has_source()) return nullptr;
  Latest& latest = latest_[HashOfSource(append)];
  if (!latest.pipeline || append.source().sequence() <= latest.sequence) {
    latest.pipeline = std::make_shared<storage::Pipeline>();
    latest.pipeline->connection = connection_;
  }
  latest.sequence = append.source().sequence();
  return latest.pipeline;
}

void Pipelines::Leave(const wire::Append& append, std::shared_ptr<storage::Pipeline> pipeline,
                      bool failed) {
  if (!pipeline) return;
  if (failed)
    pipeline->failed_at = std::min(pipeline->failed_at.load(), append.source().sequence());
  pipeline.reset();
  const auto found = latest_.find(HashOfSource(append));
  if (found == latest_.end()) return;
  const std::shared_ptr<storage::Pipeline>& latest = found->second.pipeline;
  if (latest.use_count() == 1 && !latest->IsBrokenBefore(storage::Pipeline::kNone))
    latest_.erase(found);
}

}  // namespace exampled::daemon
