#include "tests/faults/workload.h"

#include "exampled/proto/protocol.pb.h"
#include "storage/maintenance/integrity_check.h"
#include "tests/support/files.h"
#include "tests/support/test.h"

namespace exampled::storage {
namespace {

const WorkerKey kWorker{"worker", "population", "task", "a"};
constexpr int kRecords = 130;

Status Write(const OpenStore& open, absl::FunctionRef<Status(Writer&)> change) {
  Status status;
  RETURN_IF_ERROR(open.store->Write([&](Writer& writer) { status = change(writer); }));
  return status;
}

std::string Example(int number) {
  const size_t size = number % 41 == 7 ? 51'000 : number % 5 == 0 ? 5000 : 10 + number * 7 % 900;
  std::string example = fmt::format("{} {} ", number, number % 10 == 3 ? kSecret : "");
  while (example.size() < size) example += std::to_string(example.size() * (number + 1));
  return example;
}

std::string Token(int number) { return number % 4 == 1 ? fmt::format("token {}", number) : ""; }

Status AppendTo(Writer& writer, const std::string& collection, uint64_t sequence, int begin,
                int end) {
  wire::Append request;
  request.set_collection(collection);
  request.mutable_source()->set_name("source");
  request.mutable_source()->set_sequence(sequence);
  request.mutable_source()->set_position(std::string(collection == "a" ? 3000 : 0, 's'));
  std::vector<std::pair<std::string, std::string>> held;
  for (int n = begin; n < end; ++n) held.emplace_back(Example(n), Token(n));
  std::vector<RecordView> records;
  records.reserve(held.size());
  for (const auto& [example, token] : held) records.push_back({example, token});
  wire::Appended result;
  const auto any = [](std::string_view /*example*/) { return OkStatus(); };
  return writer.Append(request, records, 0, any, result, {.compress = collection == "b"});
}

Step Change(std::string name, const std::function<Status(Writer&)>& change) {
  return {std::move(name), [=](const OpenStore& open) { return Write(open, change); }};
}

Step Append(const std::string& collection, uint64_t sequence, int begin, int end) {
  return Change(fmt::format("append {} to {}", sequence, collection),
                [=](Writer& writer) { return AppendTo(writer, collection, sequence, begin, end); });
}

// Returns a step that commits the cursor just after `position`, with a state that names it.
Step Train(uint64_t position, size_t state_bytes) {
  return Change(fmt::format("train to {}", position), [=](Writer& writer) -> Status {
    wire::Selection selection;
    selection.set_cursor("trainer");
    ASSIGN_OR_RETURN(Scan scan, writer.OpenCursor("a", selection, 0));
    if (scan.point.step > position) return OkStatus();
    RETURN_IF_ERROR(
        writer.Advance(scan, [&](const Record& record) { return record.position < position; }));
    wire::CommitCursor commit;
    commit.set_collection("a");
    commit.set_cursor("trainer");
    commit.add_tokens(scan.Token());
    commit.set_state(std::string(state_bytes, 'w') + std::to_string(position));
    return writer.CommitCursors(std::array{&std::as_const(commit)}, 0);
  });
}

Step PurgeRemoved(std::string name) {
  return {std::move(name), [](const OpenStore& open) -> Status {
            storage::PurgePass pass;
            for (bool more = true; more;) {
              ASSIGN_OR_RETURN(more, open.store->PurgeStep(pass));
            }
            for (uint64_t pages = 1; pages != 0;) {
              ASSIGN_OR_RETURN(pages, open.store->ShrinkStep(true));
            }
            ASSIGN_OR_RETURN(const bool truncated, open.store->TruncateWal());
            return truncated ? OkStatus() : Unavailable("the log was not emptied");
          }};
}

// Erases the large records, which leaves chunks that compaction merges.
Status ThinOut(const OpenStore& open) {
  ASSIGN_OR_RETURN(Scan scan, open.reader->Plan("a", wire::Selection(), 0));
  const auto picks = [](const Record& record) {
    return record.position < 110 && record.example.size() >= 5000;
  };
  return Write(open, [&](Writer& writer) { return writer.Erase(scan, picks).status(); });
}

Status EraseSecrets(const OpenStore& open) {
  ASSIGN_OR_RETURN(Scan scan, open.reader->Plan("a", wire::Selection(), 0));
  return Write(open, [&](Writer& writer) {
    return writer
        .Erase(scan, [](const Record& record) { return record.example.find(kSecret) < 20; })
        .status();
  });
}

Status CompactAll(const OpenStore& open) {
  for (bool more = true; more;) {
    ASSIGN_OR_RETURN(more, open.store->CompactStep());
  }
  return OkStatus();
}

// Checkpoints without truncating, so that the WAL starts afresh over its old bytes.
Status Checkpoint(const OpenStore& open) { return open.store->TakeSnapshot().status(); }

std::string Describe(const StatusOr<std::string>& fact) {
  if (absl::IsNotFound(fact.status())) return "none";
  return fact.ok() ? *fact : "error: " + absl::StatusCodeToString(fact.status().code());
}

// Reads the collection, and adds one fact for each record and one for how the read ended.
void Read(Reader& reader, const std::string& name, const std::string& collection, int seed,
          Facts& facts) {
  wire::Selection selection;
  if (seed != 0) selection.set_shuffle(seed);
  StatusOr<Scan> scan = reader.Plan(collection, selection, 0);
  Status status = scan.status();
  for (int index = 0; status.ok() && !scan->caught_up;) {
    status = reader.Advance(*scan, [&](const Record& record) {
      facts[fmt::format("{}, record {}", name, index++)] =
          fmt::format("{} {} {}", record.position, record.producer_token, record.example);
      return true;
    });
  }
  facts[name] = status.ok() ? fmt::format("missed {}", scan->missed) : Describe(status);
}

StatusOr<std::string> Lists(Reader& reader) {
  wire::CollectionList list;
  RETURN_IF_ERROR(reader.List(list));
  return list.SerializeAsString();
}

StatusOr<std::string> Resume(Reader& reader, const std::string& token) {
  wire::Selection selection;
  selection.set_after(token);
  ASSIGN_OR_RETURN(const Scan scan, reader.Plan("a", selection, 0));
  return std::to_string(scan.point.step);
}

StatusOr<std::string> Cursors(Reader& reader) {
  wire::CursorList list;
  RETURN_IF_ERROR(reader.ListCursors("a", std::nullopt, list));
  return list.SerializeAsString();
}

// Returns the worker's last token and the source's next sequence number, in a transaction that
// changes nothing. The number is in the error that a batch from far ahead gets.
StatusOr<std::string> Positions(const OpenStore& open) {
  std::string positions;
  RETURN_IF_ERROR(Write(open, [&](Writer& writer) -> Status {
    ASSIGN_OR_RETURN(const auto token, writer.workers().LastToken(kWorker));
    const Status gap = AppendTo(writer, "a", 1000, 0, 0);
    positions = fmt::format("{} {}", token.value_or(""), Message(gap));
    return absl::IsFailedPrecondition(gap) ? OkStatus() : gap;
  }));
  return positions;
}

}  // namespace

std::vector<std::string> Differences(const Facts& first, const Facts& second) {
  std::vector<std::string> names;
  for (const auto& [name, value] : first) {
    if (!second.contains(name) || second.at(name) != value) names.push_back(name);
  }
  for (const auto& [name, value] : second) {
    if (!first.contains(name)) names.push_back(name);
  }
  return names;
}

StatusOr<OpenStore> OpenStore::Open(const std::string& folder) {
  OpenStore open;
  ASSIGN_OR_RETURN(open.store,
                   Store::Open(folder, {[] { return 1'800'000'000'000; }, [] { return 0; }}));
  ASSIGN_OR_RETURN(open.reader, open.store->NewReader());
  return open;
}

Facts OpenStore::CollectFacts() const {
  Facts facts;
  Read(*reader, "read of a", "a", 0, facts);
  Read(*reader, "shuffle of a", "a", 7, facts);
  Read(*reader, "read of b", "b", 0, facts);
  facts["list"] = Describe(Lists(*reader));
  facts["schema"] = Describe(reader->Schema("a"));
  facts["cursors"] = Describe(Cursors(*reader));
  facts["positions"] = Describe(Positions(*this));
  for (int n = 1; n < kRecords; n += 4) facts[Token(n)] = Describe(Resume(*reader, Token(n)));
  return facts;
}

StatusOr<std::vector<std::string>> OpenStore::Problems() const {
  IntegrityCheck check;
  while (!check.done()) RETURN_IF_ERROR(reader->Check(check));
  return check.problems();
}

const std::vector<Step>& Workload() {
  static const std::vector<Step> steps = {
      Append("a", 1, 0, 1),
      Append("a", 2, 1, 30),
      Append("b", 1, 4, 13),
      Change("set a schema", [](Writer& writer) { return writer.SetSchema("a", "a schema"); }),
      Train(10, 10),
      {"checkpoint", Checkpoint},
      Append("a", 3, 30, 31),
      Change("run a worker",
             [](Writer& writer) {
               RETURN_IF_ERROR(AppendTo(writer, "a", 4, 31, 70));
               return writer.workers().SetLastToken(kWorker, std::string(3000, 'p'));
             }),
      Train(45, 30'000),
      {"erase", EraseSecrets},
      PurgeRemoved(kSecretIsGoneAfter),
      Append("a", 5, 70, 72),
      Change("delete b",
             [](Writer& writer) {
               const Status status = writer.DeleteCollection("b").status();
               return absl::IsNotFound(status) ? OkStatus() : status;
             }),
      {"checkpoint again", Checkpoint},
      Change("expire",
             [](Writer& writer) { return writer.Expire("a", {.max_bytes = 120'000}).status(); }),
      PurgeRemoved("sweep"),
      Append("b", 1, 14, 23),
      Append("a", 6, 72, kRecords - 3),
      {"thin out", ThinOut},
      {"compact", CompactAll},
      Append("a", 7, kRecords - 3, kRecords - 2),
      Append("a", 8, kRecords - 2, kRecords),
      Train(100, 9000),
  };
  return steps;
}

const std::vector<Facts>& ExpectedFacts() {
  static const std::vector<Facts> expected = [] {
    const Scratch scratch;
    const OpenStore open = VALUE(OpenStore::Open(scratch.path()));
    std::vector<Facts> all = {open.CollectFacts()};
    for (const Step& step : Workload()) {
      REQUIRE_OK(Annotate(step.run(open), step.name));
      all.push_back(open.CollectFacts());
    }
    for (const auto& [name, value] : all.back()) REQUIRE(!value.starts_with("error"));
    REQUIRE(all.back().size() > 200);
    return all;
  }();
  return expected;
}

}  // namespace exampled::storage
