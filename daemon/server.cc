#include "daemon/server.h"

#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <optional>

#include "base/text.h"
#include "daemon/append/retention.h"
#include "daemon/config/access.h"
#include "daemon/events/events.h"
#include "daemon/handlers/requests.h"
#include "daemon/runtime/log.h"
#include "daemon/runtime/systemd.h"
#include "daemon/session/acceptor.h"
#include "daemon/workers/workers.h"
#include "formats/example/feature_value.h"
#include "ipc/server/socket_file.h"

namespace exampled::daemon {
namespace {

constexpr uint64_t kDefaultMinFreeDisk = 64 << 20;

mode_t SocketMode(const Config& config) { return GrantsAnything(config) ? 0666 : 0600; }

// The running daemon. It owns the long-lived components, and handles startup, reload and shutdown.
class Server {
 public:
  // `socket_file` is null if the socket is systemd's.
  Server(Flags flags, Config config, Runtime& runtime, const ipc::SocketFile* socket_file)
      : flags_(std::move(flags)),
        config_(std::move(config)),
        runtime_(runtime),
        socket_file_(socket_file),
        watchdog_(runtime.loop) {
    runtime.on_task_end = [this] { StopIfDone(); };
  }

  Status Run(Descriptor socket) {
    ApplyConfig();
    // A crash may have interrupted the purge that follows an erasure.
    runtime_.Spawn(PurgeRemoved(runtime_, PurgeMode::kErasure));
    ASSIGN_OR_RETURN(upkeep_, Upkeep::Make(runtime_));
    ASSIGN_OR_RETURN(priorities_, PrioritySaver::Make(runtime_));
    runtime_.Spawn(ApplyCompression());
    ASSIGN_OR_RETURN(retention_, Retention::Start(config_, runtime_, *upkeep_));
    AppendHooks appends{events_, changes_, *retention_, ExampleValidator(runtime_.limits)};
    ASSIGN_OR_RETURN(workers_, Workers::Start(config_, runtime_, appends));
    Service service{config_, runtime_,  sessions_, events_,      changes_,
                    appends, *workers_, *upkeep_,  *priorities_, WallClockMs()};
    sessions_.handle = [&service](Call& call) { return Handle(service, call); };
    RETURN_IF_ERROR(acceptor_.Open(std::move(socket)));
    Log(Severity::kInfo, "exampled " EXAMPLED_VERSION " is listening at {}, with its store in {}",
        config_.socket, config_.state_dir);
    NotifyReady("");
    if (WatchdogTimeout()) runtime_.Spawn(FeedWatchdog());
    runtime_.loop.Run();
    return OkStatus();
  }

  void Reload() {
    if (runtime_.stopping) return;
    Notify("RELOADING=1");
    StatusOr<Config> config = LoadConfig(flags_);
    if (config.ok() && socket_file_ == nullptr) config->socket = config_.socket;
    if (config.ok() &&
        (config->socket != config_.socket || config->state_dir != config_.state_dir)) {
      config = FailedPrecondition("a new socket or state_dir takes a restart");
    }
    if (config.ok() && config->max_daemon_memory != config_.max_daemon_memory)
      config = FailedPrecondition("a new max_daemon_memory takes a restart");
    if (!config.ok()) {
      Log(Severity::kError, "keeping the old configuration: {}", Message(config.status()));
      return NotifyReady("; the last reload failed: " + Printable(Message(config.status())));
    }
    config_ = *std::move(config);
    ApplyConfig();
    acceptor_.NoteReload();
    runtime_.Spawn(ApplyCompression());
    retention_->NoteReload();
    workers_->NoteReload();
    Log(Severity::kInfo, "reloaded the configuration");
    NotifyReady("");
  }

  void Stop() {
    if (std::exchange(runtime_.stopping, true)) return;
    Notify("STOPPING=1");
    watchdog_.Stop();
    runtime_.writer.StopHolding();
    workers_->Stop();
    runtime_.Spawn(SaveAge());
    acceptor_.Close();
  }

 private:
  void ApplyConfig() {
    const Config& config = config_;
    for (const WorkerFinding& finding : CheckWorkers(config)) {
      if (finding.kind != WorkerFinding::kAsConfigured) Log(Severity::kWarning, "{}", finding.text);
    }
    runtime_.monitor.set_min_free(config.min_free_disk.value_or(
        std::min(kDefaultMinFreeDisk, runtime_.monitor.Usage().capacity_bytes / 10)));
    if (socket_file_ != nullptr) ::chmod(config.socket.c_str(), SocketMode(config));
  }

  // Has compaction compress what the collections that are to be compressed hold already, and go on
  // with whatever the last run left.
  Task ApplyCompression() {
    std::vector<std::string> names;
    for (const auto& [name, collection] : config_.collections) {
      if (collection.limits.compress) names.push_back(name);
    }
    Status status;
    for (const std::string& name : names) {
      status.Update(co_await runtime_.writer.Write(
          0, [&](storage::Writer& writer) { return writer.SetCompression(name, true); }));
    }
    upkeep_->CompactNow();
    co_return status;
  }

  void NotifyReady(const std::string& more) const {
    Notify(fmt::format("READY=1\nSTATUS=Serving {}{}", Printable(config_.socket), more));
  }

  // Pings systemd's watchdog, but only after a round trip through the storage threads, so that a
  // stuck disk makes the watchdog fire.
  Task FeedWatchdog() {
    const Status written = co_await runtime_.writer.Barrier();
    const Status read =
        co_await runtime_.readers.Read([](storage::Reader& /*reader*/) { return OkStatus(); });
    Notify("WATCHDOG=1");
    if (!runtime_.stopping)
      watchdog_.Start(*WatchdogTimeout() / 2, [this] { runtime_.Spawn(FeedWatchdog()); });
    co_return written.ok() ? read : written;
  }

  // Runs an empty transaction, because any transaction saves the store's age clock if that is
  // overdue.
  Task SaveAge() {
    co_return co_await runtime_.writer.Write(
        0, [](storage::Writer& /*writer*/) { return OkStatus(); });
  }

  void StopIfDone() {
    if (!runtime_.stopping || !acceptor_.empty() || runtime_.tasks != 0) return;
    std::exchange(last_saves_begun_, true) ? runtime_.loop.Stop() : runtime_.Spawn(SaveLast());
  }

  // Saves what the requests have left in memory, once all of them have ended.
  Task SaveLast() {
    if (const Status saved = co_await priorities_->Save(); !saved.ok())
      Log(Severity::kError, "the latest priorities are lost: {}", Message(saved));
    co_return co_await events_.Stop();
  }

  const Flags flags_;
  Config config_;
  Runtime& runtime_;
  const ipc::SocketFile* socket_file_;
  Events events_{config_, runtime_};
  ChangeFeed changes_;
  bool last_saves_begun_ = false;
  std::unique_ptr<Upkeep> upkeep_;
  std::unique_ptr<PrioritySaver> priorities_;
  std::unique_ptr<Retention> retention_;
  std::unique_ptr<Workers> workers_;
  SessionContext sessions_{config_, runtime_};
  Acceptor acceptor_{sessions_, [this] { StopIfDone(); }};
  ipc::Timer watchdog_;
};

}  // namespace

Status Serve(const Flags& flags, Config config) {
  ::umask(077);
  const MemoryLimits limits(ChooseMaxMemory(config.max_daemon_memory));
  PrepareProcess(limits);
  // With these signals ignored, write() returns an error instead.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  ASSIGN_OR_RETURN(std::optional<InheritedSocket> inherited, TakeInheritedSocket());
  ASSIGN_OR_RETURN(const auto loop, ipc::Loop::Make());
  // The handlers are installed early, so that a signal is not fatal while the store is opening.
  // Their callbacks run only once the loop does.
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
  ASSIGN_OR_RETURN(const auto store, storage::Store::Open(config.state_dir, {},
                                                          {FindFeatureValue, FeatureValuesNamed},
                                                          limits.index_bytes));
  RETURN_IF_ERROR(store->SetCacheBytes(limits.write_cache_bytes));
  ASSIGN_OR_RETURN(const auto readers, ReadPool::Start(*loop, *store, limits, config.direct_reads));
  WriteThread writer(*loop, *store);
  Runtime runtime{*loop, writer, *readers, store->monitor(), limits};
  Server server(flags, std::move(config), runtime, socket_file.get());
  running = &server;
  RETURN_IF_ERROR(server.Run(inherited ? std::move(inherited->socket) : socket_file->TakeSocket()));
  Log(Severity::kInfo, "stopped");
  return OkStatus();
}

}  // namespace exampled::daemon
