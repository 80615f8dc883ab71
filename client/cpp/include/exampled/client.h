// The C++ client of the exampled daemon. This header includes the whole library, except for
// worker.h and event_log.h.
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

// How to reach the daemon. A client passes these options on to its readers and writers.
struct ClientOptions {
  // The path of the daemon's socket. If it is empty, the client uses $EXAMPLED_SOCKET, or else the
  // user's socket, or else the system's.
  std::string socket = {};
  // How long to keep retrying once the daemon has gone away or has stopped answering. With
  // milliseconds::max() there is no limit, and a Writer then also waits for a full disk to have
  // room.
  std::chrono::milliseconds retry_for = std::chrono::seconds(30);
  // Receives the daemon's warnings, for example that a filter names a feature that no record has.
  // If it is empty, warnings go to standard error. A Writer calls it on the writer's own thread.
  std::function<void(std::string_view)> on_notice = {};
};

// How much work Client::Count may do to find its answer.
enum class CountLevel {
  kLow,       // Uses only the stored counters.
  kModerate,  // May read SQLite indexes, but no examples.
  kScan,      // May read every example, so the answer is never unknown.
};

// A summary of one collection, as Client::List returns it.
struct CollectionInfo {
  std::string name;
  uint64_t records = 0;
  // The total size of the examples alone.
  uint64_t bytes = 0;
  // When the oldest and the newest record arrived. Both are absent if there are no records.
  std::optional<Time> oldest;
  std::optional<Time> newest;
};

// A summary of one cursor, as Client::ListCursors returns it. A cursor is a named resume point that
// the daemon stores for a reader; see Selection::cursor.
struct CursorInfo {
  std::string name;
  uint32_t owner_uid = 0;
  // The options that the cursor remembers.
  Selection options;
  uint32_t shards = 1;
  // How many records have not been committed yet, counted before any filter is applied. It is
  // kInfiniteCardinality if the cursor's epochs are endless.
  int64_t behind = 0;
  // The size of the state that was committed with the cursor.
  uint64_t state_bytes = 0;
  // The time of the last commit, if there has been one.
  std::optional<Time> committed;
};

// One cursor's part in Client::CommitTogether.
struct CursorTokens {
  std::string collection;
  std::string cursor;
  // At most one token for each of its shards.
  std::vector<std::string> tokens;
};

// The state of one worker, as Client::ListWorkers returns it. A worker is a program that the daemon
// runs to get examples; see worker.h.
struct WorkerInfo {
  std::string name;
  std::string collection;
  bool running = false;
  // These three describe the last run, if there has been one. `error` is empty if it succeeded.
  std::optional<Time> finished;
  AppendCounts counts;
  std::string error;
  // When the next run is due. It is absent if the worker has no schedule.
  std::optional<Time> next;
  // The condition that holds back a run that is due, such as "mains power".
  std::string waiting_for;
};

// Says which records Client::Erase removes. Set either `all`, or at least one of `since`, `until`
// and `where`, which mean the same as in a Selection.
struct Erasure {
  std::optional<Moment> since = {};
  std::optional<Moment> until = {};
  std::string where = {};
  // Erases every record. It also clears the state of every cursor, and fences out their readers.
  bool all = false;
  // Counts the records that would be erased, and changes nothing.
  bool dry_run = false;
};

// How Client::Sample draws.
struct SampleOptions {
  // A record's chance is in proportion to its priority, raised to this power. With 0, all records
  // have the same chance.
  double priority_exponent = 0;
  // If this is set, the same records and priorities give the same draws.
  std::optional<uint64_t> seed = {};
};

// One draw of Client::Sample.
struct SampledRecord {
  std::string example;
  // A minted token, for Client::SetPriorities, and the producer's token if there is one.
  std::string token;
  std::string producer_token;
  // The probability of drawing this record, and the number of records that there were to draw from.
  double probability = 0;
  uint64_t population = 0;
};

// One value in the result of Client::CountBy.
struct ValueCount {
  // A serialized example that has only the feature. It is empty for the records that lack it.
  std::string example;
  uint64_t records = 0;
};

// The result of Client::Check.
struct CheckReport {
  uint64_t collections = 0;
  // The number of records that passed the check.
  uint64_t records = 0;
  // Describes what is damaged, in at most 100 lines. It is empty if nothing is.
  std::vector<std::string> problems;
};

// The result of Client::GetStatus. It counts only the collections that the caller may use.
// `connections`, `store_bytes` and `free_bytes` are 0 unless the caller is root or the daemon's
// user.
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

// A connection to the daemon, and the entry point of the library. Use it from one thread at a time.
// The readers and writers that it creates have their own connections, and may outlive it.
//
// If the daemon restarts, a call reconnects and retries for ClientOptions::retry_for. Delete,
// Erase, DeleteCursor and ResetWorker are not safe to repeat, so they fail with Unavailable if the
// request was sent and its reply was lost.
class Client {
 public:
  // Connects to the daemon. Fails at once, without retrying, if no daemon is listening.
  static absl::StatusOr<Client> Connect(ClientOptions options = {});
  Client(Client&&) noexcept;
  Client& operator=(Client&&) noexcept;
  ~Client();

  // Starts a writer, which appends to the collection in the background.
  absl::StatusOr<Writer> NewWriter(std::string_view collection, WriterOptions options = {});

  // Stores up to 4 MiB of records atomically, and returns once they are durable. Creates the
  // collection if it is new.
  absl::StatusOr<AppendCounts> Append(std::string_view collection,
                                      std::span<const RecordView> records);

  // Works like Append for up to 1,024 records, each of which corrects the stored one that its token
  // names. The old record is erased in the same step, and the new one comes last in the collection.
  absl::StatusOr<AppendCounts> Replace(std::string_view collection,
                                       std::span<const RecordView> records);
  // Starts a writer whose records do the same.
  absl::StatusOr<Writer> NewReplacingWriter(std::string_view collection,
                                            WriterOptions options = {});

  // Starts reading the selected records.
  absl::StatusOr<Reader> Read(std::string_view collection, const Selection& selection = {},
                              const ReadOptions& options = {}, const Ordering& ordering = {});

  // Works like Read, for records that are to leave this device, which `origin` names. Each record's
  // `producer_token` is then an identity that is unique among devices, and the same in every read.
  absl::StatusOr<Reader> ReadWithOrigin(std::string_view origin, std::string_view collection,
                                        const Selection& selection = {},
                                        const ReadOptions& options = {},
                                        const Ordering& ordering = {});

  // Starts reading the selected records as batches of tensors, which the daemon parses.
  absl::StatusOr<TensorReader> ReadTensors(std::string_view collection,
                                           const Selection& selection = {},
                                           const TensorOptions& options = {});
  absl::StatusOr<TensorReader> ReadTensors(std::string_view collection, const Selection& selection,
                                           const TensorOptions& options, RowDetails details,
                                           const Ordering& ordering = {});

  // Returns the record for each token, in the order of the tokens. A token is one that a read
  // delivered with the record, or one that its producer gave it. Fails with NotFound if any of the
  // records is gone.
  absl::StatusOr<std::vector<TrainingExampleRecord>> Get(std::string_view collection,
                                                         std::span<const std::string> tokens);
  // Works like Get, but leaves out the records that are gone or unknown.
  absl::StatusOr<std::vector<TrainingExampleRecord>> GetExisting(
      std::string_view collection, std::span<const std::string> tokens);

  // Draws records at random, with replacement, from those that are stored now.
  absl::StatusOr<std::vector<SampledRecord>> Sample(std::string_view collection, size_t draws,
                                                    const SampleOptions& options = {});
  // Sets the priorities of up to 16,384 records, for this user's samples. Returns how many of the
  // tokens were skipped because their records have gone.
  absl::StatusOr<uint64_t> SetPriorities(std::string_view collection,
                                         std::span<const std::string> tokens,
                                         std::span<const float> priorities);

  // Returns a token that fixes the range of records that the selection would read now. Shards that
  // pass it as Selection::after all divide that same range.
  absl::StatusOr<std::string> Pin(std::string_view collection, const Selection& selection = {},
                                  const Ordering& ordering = {});

  // Returns how many records a read of the selection would deliver. The result is exact, or
  // kInfiniteCardinality, or kUnknownCardinality if `level` does not allow enough work to tell.
  absl::StatusOr<int64_t> Count(std::string_view collection, const Selection& selection = {},
                                CountLevel level = CountLevel::kLow, const Ordering& ordering = {});
  // Returns how many of those records have each value of a feature, the commonest value first.
  absl::StatusOr<std::vector<ValueCount>> CountBy(std::string_view collection,
                                                  std::string_view feature,
                                                  const Selection& selection = {},
                                                  const Ordering& ordering = {});

  // Returns statistics of each feature, as the JSON that `examplectl describe --json` prints.
  absl::StatusOr<std::string> Describe(std::string_view collection,
                                       const Selection& selection = {});
  // Ranks the features by how far they differ between two selections, as the JSON that
  // `examplectl describe --compare --json` prints.
  absl::StatusOr<std::string> Compare(std::string_view collection, const Selection& selection,
                                      const Selection& baseline);

  // Makes the daemon refuse appends that do not fit `schema`, which is a
  // tensorflow.ExampleParserConfiguration in text or binary form. Unless `force` is set, it fails
  // if any record that is already stored does not fit.
  absl::Status SetSchema(std::string_view collection, std::string_view schema, bool force = false);
  absl::Status DeleteSchema(std::string_view collection);
  // Returns the collection's schema as text, or an empty string if it has none.
  absl::StatusOr<std::string> GetSchema(std::string_view collection);
  // Proposes a schema that all the selected records fit, and returns it as text.
  absl::StatusOr<std::string> InferSchema(std::string_view collection,
                                          const Selection& selection = {});

  // Moves a cursor to `tokens`, at most one for each shard, atomically. If `state` is given, it
  // replaces the cursor's state in the same transaction. Aborted means that the reader of one of
  // the tokens has been fenced out, for example because a newer reader took over its shard.
  absl::Status Commit(std::string_view collection, std::string_view cursor,
                      std::span<const std::string> tokens,
                      std::optional<std::string_view> state = std::nullopt);
  // Works like Commit, but moves several cursors, in any collections, all or none. The state goes
  // with the first.
  absl::Status CommitTogether(std::span<const CursorTokens> cursors,
                              std::optional<std::string_view> state = std::nullopt);
  // Lists the caller's cursors, or everyone's if the caller may manage the collection.
  absl::StatusOr<std::vector<CursorInfo>> ListCursors(std::string_view collection);
  // Deletes the caller's cursor of this name, or another user's if `owner_uid` is given.
  absl::Status DeleteCursor(std::string_view collection, std::string_view cursor,
                            std::optional<uint32_t> owner_uid = {});

  absl::StatusOr<std::vector<WorkerInfo>> ListWorkers();
  // Runs a worker now, whatever its schedule, and waits for the run to end. If the run fails, the
  // error message ends with the tail of the worker's standard error.
  absl::StatusOr<AppendCounts> RunWorker(std::string_view name);
  // Discards the worker's last token, so that its next run starts from the beginning.
  absl::Status ResetWorker(std::string_view name);

  // Lists the collections.
  absl::StatusOr<std::vector<CollectionInfo>> List();
  absl::StatusOr<DaemonStatus> GetStatus();
  // Delete removes a whole collection, and Erase removes records from one. Both return the number
  // of records removed, and only after their bytes are gone from the store's files.
  absl::StatusOr<uint64_t> Delete(std::string_view collection);
  absl::StatusOr<uint64_t> Erase(std::string_view collection, const Erasure& erasure);
  // Works like Erase, for the records that up to 16,384 tokens name. It skips those that are gone
  // already, and erases nothing if a token is unknown.
  absl::StatusOr<uint64_t> EraseRecords(std::string_view collection,
                                        std::span<const std::string> tokens, bool dry_run = false);

  // Runs an integrity check of the whole store. The report lists any damage that it finds.
  absl::StatusOr<CheckReport> Check();
  // Copies the store into a file for `exampled --restore`. It calls `write` with each part of that
  // file in turn, and with the file's total size. If the store is damaged, it still delivers every
  // part, and then returns DataLoss.
  absl::Status Backup(const std::function<absl::Status(std::string_view, uint64_t)>& write);

  // Has `report` called a few times a second while Count, Describe, SetSchema, InferSchema, Erase,
  // Delete or Check goes through many records. It gets how much is done, out of a total. The total
  // is 0 when the end is not known, as while an erasure overwrites the store's files.
  void OnProgress(std::function<void(uint64_t done, uint64_t total)> report);

  // Returns the path of the socket in use.
  const std::string& socket() const;

 private:
  struct State;
  explicit Client(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace exampled
