#include "daemon/session/acceptor.h"

#include <sys/resource.h>

#include <algorithm>

#include <exampled/limits.h>

#include "daemon/config/access.h"

namespace exampled::daemon {
namespace {

// Raises the descriptor limit if it can, and returns a connection limit safely below it. Out of
// descriptors, libuv would drop connections silently.
size_t ConnectionLimit(rlim_t most) {
  constexpr rlim_t kSpare = 96;
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::max(files.rlim_cur, std::min(files.rlim_max, 2 * most));
  ::setrlimit(RLIMIT_NOFILE, &files);
  return std::clamp(files.rlim_cur, kSpare + 8, most + kSpare) - kSpare;
}

}  // namespace

Acceptor::Acceptor(SessionContext& context, ipc::Callback on_session_end)
    : context_(context),
      on_session_end_(std::move(on_session_end)),
      connection_limit_(ConnectionLimit(context.runtime.limits.connections)) {}

Status Acceptor::Open(Descriptor socket) {
  ASSIGN_OR_RETURN(listener_,
                   ipc::Listener::Start(context_.runtime.loop, std::move(socket), kMaxRequestBytes,
                                        [this](auto client) { Accept(std::move(client)); }));
  return OkStatus();
}

void Acceptor::Close() {
  listener_.reset();
  for (std::optional<Session>& session : sessions_) session->End(ShuttingDown());
}

void Acceptor::NoteReload() {
  for (std::optional<Session>& session : sessions_) session->Reauthorize();
}

void Acceptor::Accept(std::unique_ptr<ipc::Connection> connection) {
  const StatusOr<ipc::Peer> peer = connection->peer();
  if (!peer.ok()) return;
  const Status admission = Admit(*peer);
  const auto session = sessions_.emplace(sessions_.end());
  session->emplace(context_, std::move(connection), *peer, [this, session, uid = peer->uid] {
    sessions_.erase(session);
    if (--by_user_[uid] == 0) by_user_.erase(uid);
    context_.connections = sessions_.size();
    on_session_end_();
  });
  ++by_user_[peer->uid];
  context_.connections = sessions_.size();
  (*session)->Start(admission);
}

Status Acceptor::Admit(const ipc::Peer& peer) const {
  if (!HasAnyRight(context_.config, peer)) return NoRights(peer);
  // Each ordinary user may have an eighth of the connections. The last eighth is reserved for root
  // and the daemon's own user.
  const size_t share = connection_limit_ / 8;
  const auto held = by_user_.find(peer.uid);
  if (!IsAdmin(peer) && held != by_user_.end() && held->second >= share) {
    return Unavailable("uid {} has {} connections, which is the limit for one user", peer.uid,
                       share);
  }
  if (sessions_.size() < connection_limit_ - (IsAdmin(peer) ? 0 : share)) return OkStatus();
  return Unavailable(
      "the daemon has {} connections, and can take no more{}", sessions_.size(),
      context_.runtime.limits.total < kUsualMaxMemory ? " within its max_daemon_memory" : "");
}

}  // namespace exampled::daemon
