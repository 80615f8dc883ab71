#include "daemon/server.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <list>
#include <optional>

#include <exampled/limits.h>

#include "daemon/log.h"
#include "daemon/service.h"
#include "daemon/session.h"
#include "ipc/connection.h"
#include "ipc/socket_file.h"

namespace exampled::daemon {
namespace {

// Past the descriptor limit libuv drops connections without a word, so ours is lower.
size_t ConnectionLimit() {
  constexpr rlim_t kMost = 1024;
  constexpr rlim_t kSpare = 48;
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::max(files.rlim_cur, std::min(files.rlim_max, 2 * kMost));
  ::setrlimit(RLIMIT_NOFILE, &files);
  return std::clamp(files.rlim_cur, kSpare + 1, kMost + kSpare) - kSpare;
}

// Accepts clients, and at the end sees them out.
class Server {
 public:
  explicit Server(Service& service) : service_(service) {}

  Status Run(Descriptor socket) {
    ASSIGN_OR_RETURN(listener_,
                     ipc::Listener::Start(service_.loop, std::move(socket), kMaxRequestBytes,
                                          [this](auto client) { Accept(std::move(client)); }));
    Log(Severity::kInfo, "exampled " EXAMPLED_VERSION " is listening at {}, with its store in {}",
        service_.config.socket, service_.config.state_dir);
    FinishSweep();
    service_.loop.Run();
    return OkStatus();
  }

  void Stop() {
    if (std::exchange(service_.stopping, true)) return;
    listener_.reset();
    for (std::optional<Session>& session : sessions_) session->End(ShuttingDown());
    StopIfDone();
  }

 private:
  void Accept(std::unique_ptr<ipc::Connection> connection) {
    const StatusOr<ipc::Peer> peer = connection->peer();
    const Status admission = peer.ok() ? Admit(*peer) : peer.status();
    const auto session = sessions_.emplace(sessions_.end());
    session->emplace(service_, std::move(connection), peer.value_or(ipc::Peer{}), [this, session] {
      sessions_.erase(session);
      --service_.connections;
      StopIfDone();
    });
    ++service_.connections;
    (*session)->Start(admission);
  }

  Status Admit(const ipc::Peer& peer) const {
    if (peer.uid != 0 && peer.uid != ::geteuid()) {
      return PermissionDenied("only the daemon's own user and root may connect");
    }
    if (sessions_.size() < connection_limit_) return OkStatus();
    return Unavailable("the daemon has {} connections, which is its limit", connection_limit_);
  }

  // A crash may have cut one short.
  Detached FinishSweep() {
    sweeping_ = true;
    const Status status = co_await Sweep(service_);
    if (!status.ok() && !service_.stopping) Log(Severity::kError, "{}", Message(status));
    sweeping_ = false;
    StopIfDone();
  }

  void StopIfDone() {
    if (service_.stopping && sessions_.empty() && !sweeping_) service_.loop.Stop();
  }

  Service& service_;
  size_t connection_limit_ = ConnectionLimit();
  std::unique_ptr<ipc::Listener> listener_;
  std::list<std::optional<Session>> sessions_;
  bool sweeping_ = false;
};

}  // namespace

Status Serve(const Config& config) {
  ::umask(077);
  // Both come back as errors from write() instead.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  ASSIGN_OR_RETURN(const auto loop, ipc::Loop::Make());
  // From the start, so that a signal that comes while the store opens is not fatal.
  std::optional<Server> server;
  const ipc::SignalHandler on_term(*loop, SIGTERM, [&] { server->Stop(); });
  const ipc::SignalHandler on_interrupt(*loop, SIGINT, [&] { server->Stop(); });

  ASSIGN_OR_RETURN(const auto socket, ipc::SocketFile::Bind(config.socket, 0600));
  ASSIGN_OR_RETURN(const auto store, storage::Store::Open(config.state_dir));
  ASSIGN_OR_RETURN(const auto readers, ReadPool::Start(*loop, *store));
  WriteThread writer(*loop, *store);
  Service service{.config = config,
                  .loop = *loop,
                  .store = *store,
                  .writer = writer,
                  .readers = *readers,
                  .started_unix_ms = storage::SystemClock()};
  RETURN_IF_ERROR(server.emplace(service).Run(socket->TakeSocket()));
  Log(Severity::kInfo, "stopped");
  return OkStatus();
}

}  // namespace exampled::daemon
