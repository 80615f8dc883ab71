#include "daemon/server.h"

#include <malloc.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <optional>

#include "daemon/access.h"
#include "daemon/door.h"
#include "daemon/events.h"
#include "daemon/log.h"
#include "daemon/retention.h"
#include "daemon/service.h"
#include "daemon/systemd.h"
#include "daemon/workers.h"
#include "ipc/socket_file.h"
#include "proto/text.h"

namespace exampled::daemon {
namespace {

constexpr uint64_t kDefaultMinFreeDisk = 64 << 20;

mode_t SocketMode(const Config& config) { return GrantsAnything(config) ? 0666 : 0600; }

// The daemon's life from its first client to its last.
class Server {
 public:
  // `socket_file` is null if the socket is systemd's.
  Server(Flags flags, Service& service, const ipc::SocketFile* socket_file)
      : flags_(std::move(flags)),
        service_(service),
        socket_file_(socket_file),
        door_(service, [this] { StopIfDone(); }),
        watchdog_(service.loop) {
    service.events = &events_;
    service.on_task_end = [this] { StopIfDone(); };
  }

  Status Run(Descriptor socket) {
    ApplyConfig();
    // A crash may have cut an erasure short.
    service_.Spawn(Sweep(service_, Thoroughness::kErasure));
    ASSIGN_OR_RETURN(retention_, Retention::Start(service_));
    service_.retention = retention_.get();
    ASSIGN_OR_RETURN(workers_, Workers::Start(service_));
    service_.workers = workers_.get();
    RETURN_IF_ERROR(door_.Open(std::move(socket)));
    Log(Severity::kInfo, "exampled " EXAMPLED_VERSION " is listening at {}, with its store in {}",
        service_.config.socket, service_.config.state_dir);
    NotifyReady("");
    if (WatchdogTimeout()) service_.Spawn(FeedWatchdog());
    service_.loop.Run();
    return OkStatus();
  }

  void Reload() {
    if (service_.stopping) return;
    Notify("RELOADING=1");
    StatusOr<Config> config = LoadConfig(flags_);
    if (config.ok() && socket_file_ == nullptr) config->socket = service_.config.socket;
    if (config.ok() && (config->socket != service_.config.socket ||
                        config->state_dir != service_.config.state_dir)) {
      config = FailedPrecondition("a new socket or state_dir takes a restart");
    }
    if (!config.ok()) {
      Log(Severity::kError, "keeping the old configuration: {}", Message(config.status()));
      return NotifyReady("; the last reload failed: " + Printable(Message(config.status())));
    }
    service_.config = *std::move(config);
    ApplyConfig();
    door_.NoteReload();
    retention_->NoteReload();
    workers_->NoteReload();
    Log(Severity::kInfo, "reloaded the configuration");
    NotifyReady("");
  }

  void Stop() {
    if (std::exchange(service_.stopping, true)) return;
    Notify("STOPPING=1");
    watchdog_.Stop();
    workers_->Stop();
    service_.Spawn(SaveAge());
    door_.Close();
  }

 private:
  void ApplyConfig() {
    const Config& config = service_.config;
    for (const Status& problem : CheckWorkers(config))
      Log(Severity::kWarning, "{}", Message(problem));
    service_.store.set_min_free(config.min_free_disk.value_or(
        std::min(kDefaultMinFreeDisk, service_.store.Usage().capacity_bytes / 10)));
    if (socket_file_ != nullptr) ::chmod(config.socket.c_str(), SocketMode(config));
  }

  void NotifyReady(const std::string& more) const {
    Notify(fmt::format("READY=1\nSTATUS=Serving {}{}", Printable(service_.config.socket), more));
  }

  // Only after a round trip through the storage threads, so that a stuck disk starves it.
  Task FeedWatchdog() {
    const Status written = co_await service_.writer.Barrier();
    const Status read =
        co_await service_.readers.Read([](storage::Reader& /*reader*/) { return OkStatus(); });
    Notify("WATCHDOG=1");
    if (!service_.stopping)
      watchdog_.Start(*WatchdogTimeout() / 2, [this] { service_.Spawn(FeedWatchdog()); });
    co_return written.ok() ? read : written;
  }

  // Any transaction saves the store's age if that is overdue.
  Task SaveAge() {
    co_return co_await service_.writer.Write(
        0, [](storage::Writer& /*writer*/) { return OkStatus(); });
  }

  void StopIfDone() {
    if (!service_.stopping || !door_.empty() || service_.tasks != 0) return;
    std::exchange(events_stopped_, true) ? service_.loop.Stop() : service_.Spawn(events_.Stop());
  }

  const Flags flags_;
  Service& service_;
  const ipc::SocketFile* socket_file_;
  Events events_{service_};
  bool events_stopped_ = false;
  std::unique_ptr<Retention> retention_;
  std::unique_ptr<Workers> workers_;
  Door door_;
  ipc::Timer watchdog_;
};

}  // namespace

Status Serve(const Flags& flags, Config config) {
  ::umask(077);
  // Batches are made and freed thousands of times a second. By default each would be mapped afresh,
  // or trimmed away and faulted in again.
  ::mallopt(M_MMAP_THRESHOLD, 2 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 4 << 20);
  // Both come back as errors from write() instead.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  ASSIGN_OR_RETURN(std::optional<InheritedSocket> inherited, TakeInheritedSocket());
  ASSIGN_OR_RETURN(const auto loop, ipc::Loop::Make());
  // From the start, so that a signal that comes while the store opens is not fatal.
  Server* running = nullptr;
  const ipc::SignalHandler on_term(*loop, SIGTERM, [&] { running->Stop(); });
  const ipc::SignalHandler on_interrupt(*loop, SIGINT, [&] { running->Stop(); });
  const ipc::SignalHandler on_hangup(*loop, SIGHUP, [&] { running->Reload(); });

  std::unique_ptr<ipc::SocketFile> socket_file;
  if (inherited) {
    config.socket = inherited->path;
  } else {
    ASSIGN_OR_RETURN(socket_file, ipc::SocketFile::Bind(config.socket, SocketMode(config)));
  }
  ASSIGN_OR_RETURN(const auto store, storage::Store::Open(config.state_dir));
  ASSIGN_OR_RETURN(const auto readers, ReadPool::Start(*loop, *store));
  WriteThread writer(*loop, *store);
  Service service{.config = config,
                  .loop = *loop,
                  .store = *store,
                  .writer = writer,
                  .readers = *readers,
                  .started_unix_ms = storage::WallClock()};
  Server server(flags, service, socket_file.get());
  running = &server;
  RETURN_IF_ERROR(server.Run(inherited ? std::move(inherited->socket) : socket_file->TakeSocket()));
  Log(Severity::kInfo, "stopped");
  return OkStatus();
}

}  // namespace exampled::daemon
