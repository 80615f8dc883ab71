// The client of exampled. This header brings in all of the library but worker.h and event_log.h.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>
#include <exampled/example_builder.h>
#include <exampled/example_view.h>
#include <exampled/limits.h>
#include <exampled/reader.h>
#include <exampled/record.h>
#include <exampled/selection.h>
#include <exampled/tensor_reader.h>
#include <exampled/writer.h>

namespace exampled {

struct ClientOptions {
  // If empty: $EXAMPLED_SOCKET, else the user's socket, else the system's.
  std::string socket = {};
  // How long to keep trying once the daemon has gone away or has stopped answering. With
  // milliseconds::max(), for ever, and a Writer then waits out a full disk too.
  std::chrono::milliseconds retry_for = std::chrono::seconds(30);
  // Gets the daemon's warnings, such as that a filter names no feature. If empty, they go to
  // standard error.
  std::function<void(std::string_view)> on_notice = {};
};

enum class CountLevel {
  kLow,       // From counters.
  kModerate,  // May read indexes, but no examples.
  kScan,      // May read everything, and so always knows.
};

struct CollectionInfo {
  std::string name;
  uint64_t records = 0;
  uint64_t bytes = 0;
  // Arrival times, if it has records.
  std::optional<Time> oldest;
  std::optional<Time> newest;
};

struct CursorInfo {
  std::string name;
  uint32_t owner_uid = 0;
  Selection options;
  uint32_t shards = 1;
  // Positions not committed yet, before any filter; kInfiniteCardinality for endless epochs.
  int64_t behind = 0;
  uint64_t state_bytes = 0;
  std::optional<Time> committed;
};

struct WorkerInfo {
  std::string name;
  std::string collection;
  bool running = false;
  // Of its last run, if it has had one. The error is empty if that succeeded.
  std::optional<Time> finished;
  AppendCounts counts;
  std::string error;
  // If it has a schedule; and what holds back a run that is due.
  std::optional<Time> next;
  std::string waiting_for;
};

// Either some of the first three, which mean what they do in a Selection, or `all`.
struct Erasure {
  std::optional<Moment> since = {};
  std::optional<Moment> until = {};
  std::string where = {};
  // Also clears every cursor's state, and fences out their readers.
  bool all = false;
  // Only count.
  bool dry_run = false;
};

struct CheckReport {
  uint64_t collections = 0;
  // Those that are sound.
  uint64_t records = 0;
  std::vector<std::string> problems;
};

struct DaemonStatus {
  std::string version;
  uint32_t pid = 0;
  Time started;
  std::string state_dir;
  uint32_t connections = 0;
  uint64_t collections = 0;
  uint64_t records = 0;
  uint64_t store_bytes = 0;
  uint64_t free_bytes = 0;
};

// For one thread at a time. Its readers and writers stand alone, and may outlive it. Calls ride out
// a restart of the daemon, except those that delete: they fail with Unavailable if the answer was
// lost.
class Client {
 public:
  // Fails at once if no daemon is listening.
  static absl::StatusOr<Client> Connect(ClientOptions options = {});
  Client(Client&&) noexcept;
  Client& operator=(Client&&) noexcept;
  ~Client();

  absl::StatusOr<Writer> NewWriter(std::string_view collection, WriterOptions options = {});

  // Stores up to 4 MiB of records, all or none, and returns once they are durable.
  absl::StatusOr<AppendCounts> Append(std::string_view collection,
                                      std::span<const RecordView> records);

  absl::StatusOr<Reader> Read(std::string_view collection, const Selection& selection = {},
                              const ReadOptions& options = {});

  absl::StatusOr<TensorReader> ReadTensors(std::string_view collection,
                                           const Selection& selection = {},
                                           const TensorOptions& options = {});

  // The records that these tokens were delivered with or given to, in the same order.
  absl::StatusOr<std::vector<TrainingExampleRecord>> Get(std::string_view collection,
                                                         std::span<const std::string> tokens);

  // A token that fixes the range that the selection would open now, for shards to start after.
  absl::StatusOr<std::string> Pin(std::string_view collection, const Selection& selection = {});

  // Exact, or kInfiniteCardinality, or kUnknownCardinality where the level cannot tell.
  absl::StatusOr<int64_t> Count(std::string_view collection, const Selection& selection = {},
                                CountLevel level = CountLevel::kLow);

  // Statistics of each feature, as the JSON that `examplectl describe --json` prints.
  absl::StatusOr<std::string> Describe(std::string_view collection,
                                       const Selection& selection = {});

  // Makes the daemon refuse appends that do not fit a tensorflow.ExampleParserConfiguration, given
  // as text or binary. Without `force`, fails if records that are already there do not fit.
  absl::Status SetSchema(std::string_view collection, std::string_view schema, bool force = false);
  absl::Status DeleteSchema(std::string_view collection);
  // As text; empty if there is none.
  absl::StatusOr<std::string> GetSchema(std::string_view collection);
  // One that all the selected records fit, as text.
  absl::StatusOr<std::string> InferSchema(std::string_view collection,
                                          const Selection& selection = {});

  // Moves a cursor to the tokens of one or several shards, all or none. Aborted means that a
  // token's reader has been fenced out.
  absl::Status Commit(std::string_view collection, std::string_view cursor,
                      std::span<const std::string> tokens,
                      std::optional<std::string_view> state = std::nullopt);
  absl::StatusOr<std::vector<CursorInfo>> ListCursors(std::string_view collection);
  // The caller's own, unless `owner_uid` is given.
  absl::Status DeleteCursor(std::string_view collection, std::string_view cursor,
                            std::optional<uint32_t> owner_uid = {});

  absl::StatusOr<std::vector<WorkerInfo>> ListWorkers();
  // Now, whatever its schedule. An error ends with the end of the worker's standard error.
  absl::StatusOr<AppendCounts> RunWorker(std::string_view name);
  absl::Status ResetWorker(std::string_view name);

  absl::StatusOr<std::vector<CollectionInfo>> List();
  absl::StatusOr<DaemonStatus> GetStatus();
  // Both return how many records they removed, once their bytes are gone from the store's files.
  absl::StatusOr<uint64_t> Delete(std::string_view collection);
  absl::StatusOr<uint64_t> Erase(std::string_view collection, const Erasure& erasure);

  absl::StatusOr<CheckReport> Check();
  // Passes `write` each part of a file for `exampled --restore`, and that file's whole size. If
  // the store is damaged, it passes on every part and then returns DataLoss.
  absl::Status Backup(const std::function<absl::Status(std::string_view, uint64_t)>& write);

  const std::string& socket() const;

 private:
  struct State;
  explicit Client(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace exampled
