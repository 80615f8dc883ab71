// The daemon's figures in Prometheus's text format. docs/monitoring.md lists them.
#include <sys/resource.h>

#include <map>

#include <absl/strings/ascii.h>

#include "daemon/config/access.h"
#include "daemon/handlers/requests.h"
#include "daemon/session/call.h"
#include "daemon/workers/workers.h"

namespace exampled::daemon {
namespace {

// A page of metrics. The format wants all samples of one metric together, under its description.
class MetricsPage {
 public:
  // A metric whose name ends in "_total" is a counter, and any other is a gauge. The values in
  // `labels` need no escaping, since they are names and numbers.
  template <typename Value>
  void Add(std::string_view name, std::string_view help, std::string_view labels, Value value) {
    std::string& text = metrics_[name];
    if (text.empty()) {
      text = fmt::format("# HELP exampled_{0} {1}\n# TYPE exampled_{0} {2}\n", name, help,
                         name.ends_with("_total") ? "counter" : "gauge");
    }
    text += labels.empty() ? fmt::format("exampled_{} {}\n", name, value)
                           : fmt::format("exampled_{}{{{}}} {}\n", name, labels, value);
  }

  std::string Text() const {
    std::string page;
    for (const auto& [name, text] : metrics_) page += text;
    return page;
  }

 private:
  std::map<std::string_view, std::string> metrics_;
};

double Seconds(int64_t milliseconds) { return static_cast<double>(milliseconds) / 1000; }

void AddCollection(const Service& service, const wire::CollectionInfo& collection,
                   MetricsPage& page) {
  const std::string labels = fmt::format(R"(collection="{}")", collection.name());
  page.Add("collection_records", "Records in the collection.", labels, collection.records());
  page.Add("collection_bytes", "The size of its examples.", labels, collection.bytes());
  const storage::CollectionLimits limits = service.config.LimitsOf(collection.name());
  if (limits.max_bytes)
    page.Add("collection_quota_bytes", "Its max_bytes.", labels, *limits.max_bytes);
  page.Add("collection_expired_records_total", "Records that retention has removed from it.",
           labels, service.runtime.monitor.ExpiredRecords(collection.name()));
}

Task AddCursors(Service& service, Call& call, const std::string& collection, MetricsPage& page) {
  std::optional<storage::Owner> owner;
  if (!May(service.config, call.peer(), Right::kManage, collection)) owner = call.peer().uid;
  wire::CursorList list;
  const Status listed = co_await call.Read(
      [&](storage::Reader& reader) { return reader.ListCursors(collection, owner, list); });
  // A collection may have just been deleted, and one damaged cursor must not hide the other
  // figures.
  if (absl::IsDataLoss(listed)) call.SendNotices({std::string(Message(listed))});
  if (!absl::IsDataLoss(listed) && !absl::IsNotFound(listed)) CO_RETURN_IF_ERROR(listed);
  for (const wire::CursorInfo& cursor : list.cursors()) {
    const std::string labels = fmt::format(R"(collection="{}",cursor="{}",uid="{}")", collection,
                                           cursor.name(), cursor.owner_uid());
    page.Add("cursor_lag_records", "Records that the cursor has not committed yet.", labels,
             cursor.behind() < 0 ? "+Inf" : std::to_string(cursor.behind()));
    page.Add("cursor_last_commit_timestamp_seconds", "When it was last committed, or 0.", labels,
             Seconds(cursor.committed_unix_ms()));
  }
  co_return OkStatus();
}

void AddWorker(Service& service, const std::string& name, MetricsPage& page) {
  const std::string labels = fmt::format(R"(worker="{}")", name);
  const Workers::RunCounts counts = service.workers.CountsOf(name);
  page.Add("worker_runs_total", "Runs of the worker that have ended.", labels, counts.runs);
  page.Add("worker_failures_total", "Runs of the worker that failed.", labels, counts.failures);
  page.Add("worker_last_run_failed", "1 if its last run failed.", labels,
           service.workers.Describe(name).error().empty() ? 0 : 1);
}

void AddDaemon(const Service& service, MetricsPage& page) {
  const Counters& counters = service.runtime.counters;
  page.Add("stored_records_total", "Records stored.", "", counters.records_stored);
  page.Add("skipped_records_total", "Invalid records left out of appends.", "",
           counters.records_skipped);
  page.Add("streamed_records_total", "Records sent to readers.", "", counters.records_streamed);
  // A series must exist before its first refusal, or a rate would miss that one.
  std::map<StatusCode, uint64_t> refusals = counters.refusals;
  for (const ErrorKind kind :
       {Aborted, AlreadyExists, DataLoss, FailedPrecondition, Internal, InvalidArgument, NotFound,
        PermissionDenied, ResourceExhausted, Unavailable}) {
    refusals.try_emplace(kind.code);
  }
  for (const auto& [code, count] : refusals) {
    page.Add("refusals_total", "Requests that were answered with an error.",
             fmt::format(R"(code="{}")", absl::AsciiStrToLower(absl::StatusCodeToString(code))),
             count);
  }
  page.Add("evictions_total", "Connections closed for lack of memory.", "", counters.evictions);
  page.Add("connections", "Open connections.", "", service.sessions.connections);
  page.Add("memory_limit_bytes", "The max_daemon_memory in force.", "",
           service.runtime.limits.total);

  const storage::DiskUsage disk = service.runtime.monitor.Usage();
  page.Add("store_bytes", "The size of the store's files.", "", disk.store_bytes);
  page.Add("disk_free_bytes", "Free space on the store's disk.", "", disk.free_bytes);
  page.Add("store_writable", "0 once the disk has failed to sync.", "",
           service.runtime.monitor.Writable().ok() ? 1 : 0);
  rusage usage = {};
  ::getrusage(RUSAGE_SELF, &usage);
  constexpr uint64_t kBlockBytes = 512;
  page.Add("disk_written_bytes_total", "Bytes written to disk, as the kernel counts them.", "",
           static_cast<unsigned long>(usage.ru_oublock) * kBlockBytes);
}

}  // namespace

Task HandleMetrics(Service& service, Call& call) {
  MetricsPage page;
  page.Add("build_info", "The daemon's version.", "version=\"" EXAMPLED_VERSION "\"", 1);
  page.Add("start_time_seconds", "When the daemon started, and its counters with it.", "",
           Seconds(service.started_unix_ms));
  wire::CollectionList list;
  CO_RETURN_IF_ERROR(co_await ListVisible(service, call, list));
  for (const wire::CollectionInfo& collection : list.collections()) {
    AddCollection(service, collection, page);
    CO_RETURN_IF_ERROR(co_await AddCursors(service, call, collection.name(), page));
  }
  // This waits until the workers' last runs have been loaded from the store.
  CO_RETURN_IF_ERROR(co_await service.runtime.writer.Barrier());
  for (const auto& [name, worker] : service.config.workers) {
    if (May(service.config, call.peer(), Right::kAny, worker.key.collection))
      AddWorker(service, name, page);
  }
  // These would reveal other users' activity.
  if (IsAdmin(call.peer())) AddDaemon(service, page);
  call.reply().mutable_metrics()->set_text(page.Text());
  co_return OkStatus();
}

}  // namespace exampled::daemon
