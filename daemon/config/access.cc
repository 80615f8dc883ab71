#include "daemon/config/access.h"

#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "exampled/proto/protocol.pb.h"

namespace exampled::daemon {
namespace {

bool Includes(const Principals& principals, const ipc::Peer& peer) {
  return std::find(principals.users.begin(), principals.users.end(), peer.uid) !=
             principals.users.end() ||
         std::find_first_of(principals.groups.begin(), principals.groups.end(), peer.groups.begin(),
                            peer.groups.end()) != principals.groups.end();
}

template <typename Test>
bool AnyList(const Config& config, Test test) {
  for (const auto& [name, collection] : config.collections) {
    if (test(collection.read) || test(collection.write) || test(collection.manage)) return true;
  }
  return std::any_of(config.runs.begin(), config.runs.end(),
                     [&](const auto& run) { return test(run.second); });
}

Status Refuse(const ipc::Peer& peer, std::string_view act) {
  return PermissionDenied("uid {} may not {}; the daemon's configuration decides who may", peer.uid,
                          act);
}

}  // namespace

bool IsAdmin(const ipc::Peer& peer) { return peer.uid == 0 || peer.uid == ::geteuid(); }

bool May(const Config& config, const ipc::Peer& peer, Right right, std::string_view collection) {
  if (IsAdmin(peer)) return true;
  const auto found = config.collections.find(collection);
  if (found == config.collections.end()) return false;
  const auto grants = [&](Right each, const Principals& list) {
    return (right == each || right == Right::kAny) && Includes(list, peer);
  };
  return grants(Right::kRead, found->second.read) || grants(Right::kWrite, found->second.write) ||
         grants(Right::kManage, found->second.manage);
}

Status Authorize(const Config& config, const ipc::Peer& peer, const wire::Request& request) {
  using wire::Request;
  if (IsAdmin(peer)) return OkStatus();
  const auto need = [&](Right right, const std::string& collection) {
    constexpr const char* kVerbs[] = {"read", "write to", "manage", "use"};
    if (May(config, peer, right, collection)) return OkStatus();
    return Refuse(
        peer, fmt::format("{} collection {}", kVerbs[static_cast<int>(right)], Quote(collection)));
  };
  const auto need_worker = [&](const std::string& name) {
    const auto worker = config.workers.find(name);
    if (worker != config.workers.end() &&
        May(config, peer, Right::kManage, worker->second.key.collection))
      return OkStatus();
    return Refuse(peer, "manage worker " + Quote(name));
  };
  switch (request.body_case()) {
    case Request::kAppend:
      if (request.append().replace())
        RETURN_IF_ERROR(need(Right::kManage, request.append().collection()));
      return need(Right::kWrite, request.append().collection());
    case Request::kClaimSource:
      return need(Right::kWrite, request.claim_source().collection());
    case Request::kRead:
      return need(Right::kRead, request.read().collection());
    case Request::kCount:
      return need(Right::kRead, request.count().collection());
    case Request::kCountBy:
      return need(Right::kRead, request.count_by().collection());
    case Request::kSample:
      return need(Right::kRead, request.sample().collection());
    case Request::kSetPriorities:
      return need(Right::kRead, request.set_priorities().collection());
    case Request::kPin:
      return need(Right::kRead, request.pin().collection());
    case Request::kGet:
      return need(Right::kRead, request.get().collection());
    case Request::kDescribe:
      return need(Right::kRead, request.describe().collection());
    case Request::kInferSchema:
      return need(Right::kRead, request.infer_schema().collection());
    case Request::kCommitCursor:
      return need(Right::kRead, request.commit_cursor().collection());
    case Request::kCommitCursors:
      for (const wire::CommitCursor& commit : request.commit_cursors().commits())
        RETURN_IF_ERROR(need(Right::kRead, commit.collection()));
      return OkStatus();
    case Request::kUploadState:
      return need(Right::kRead, request.upload_state().collection());
    case Request::kDeleteCursor:
      return need(request.delete_cursor().has_owner_uid() ? Right::kManage : Right::kRead,
                  request.delete_cursor().collection());
    case Request::kListCursors:
      return need(Right::kAny, request.list_cursors().collection());
    case Request::kGetSchema:
      return need(Right::kAny, request.get_schema().collection());
    case Request::kSetSchema:
      return need(Right::kManage, request.set_schema().collection());
    case Request::kErase:
      return need(Right::kManage, request.erase().collection());
    case Request::kDelete:
      return need(Right::kManage, request.delete_().collection());
    case Request::kRunWorker:
      return need_worker(request.run_worker().name());
    case Request::kResetWorker:
      return need_worker(request.reset_worker().name());
    case Request::kLogEvents: {
      const std::string& run = request.log_events().run();
      const auto rule = config.runs.find(run.substr(0, run.find('/')));
      if (rule != config.runs.end() && Includes(rule->second, peer)) return OkStatus();
      return Refuse(peer, "log to run " + Quote(run));
    }
    // The handlers of these requests leave out what the peer may not see. An unknown request does
    // nothing.
    case Request::kList:
    case Request::kStatus:
    case Request::kMetrics:
    case Request::kListWorkers:
    case Request::BODY_NOT_SET:
      return OkStatus();
    default:
      return PermissionDenied("only root and the daemon's own user may do this");
  }
}

bool HasAnyRight(const Config& config, const ipc::Peer& peer) {
  return IsAdmin(peer) ||
         AnyList(config, [&](const Principals& list) { return Includes(list, peer); });
}

Status NoRights(const ipc::Peer& peer) { return Refuse(peer, "use this daemon"); }

bool GrantsAnything(const Config& config) {
  return AnyList(
      config, [](const Principals& list) { return !list.users.empty() || !list.groups.empty(); });
}

}  // namespace exampled::daemon
