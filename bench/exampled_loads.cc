// The loads that measure exampled, through its C++ client.
#include <algorithm>
#include <thread>

#include <exampled/client.h>

#include "base/bytes.h"
#include "bench/load.h"

namespace exampled::bench {
namespace {

using namespace std::chrono_literals;

StatusOr<Client> Connect(const Arguments& arguments) {
  return Client::Connect({.socket = arguments.Text("socket")});
}

// Appends through a Writer. With tokens=counting or tokens=random, each record has a producer's
// token.
StatusOr<Figures> Append(const Arguments& arguments) {
  const std::vector<std::string> examples = MakeExamples(arguments.Number("size"));
  const int64_t records = arguments.Number("records");
  const std::string tokens = arguments.Text("tokens");
  ASSIGN_OR_RETURN(Client client, Connect(arguments));
  ASSIGN_OR_RETURN(Writer writer,
                   client.NewWriter(arguments.Text("collection"), {.batch_records = kBatch}));
  const Stopwatch watch;
  std::string token;
  for (int64_t i = 0; i < records; ++i) {
    if (!tokens.empty()) token = fmt::format("{:012x}", tokens == "random" ? Mix64(i) >> 16 : i);
    RETURN_IF_ERROR(writer.Append({examples[i % kBatch], token}));
  }
  RETURN_IF_ERROR(writer.Flush());
  return watch.Rate(static_cast<int64_t>(writer.counts().stored));
}

// Appends one record at a time from several clients, each of which waits for its reply.
StatusOr<Figures> AppendSingly(const Arguments& arguments) {
  const std::vector<std::string> examples = MakeExamples(arguments.Number("size"));
  const int64_t clients = arguments.Number("clients");
  const int64_t each = arguments.Number("records") / clients;
  const Stopwatch watch;
  RETURN_IF_ERROR(InParallel(clients, [&](int64_t /*client*/) -> Status {
    ASSIGN_OR_RETURN(Client client, Connect(arguments));
    for (int64_t i = 0; i < each; ++i)
      RETURN_IF_ERROR(client.Append("singly", {{RecordView{examples[i % kBatch]}}}).status());
    return OkStatus();
  }));
  return watch.Rate(clients * each);
}

// Appends 200 records a second, through a writer that may delay each by up to `delay_ms`.
StatusOr<Figures> Trickle(const Arguments& arguments) {
  const std::vector<std::string> examples = MakeExamples(arguments.Number("size"));
  ASSIGN_OR_RETURN(Client client, Connect(arguments));
  ASSIGN_OR_RETURN(Writer writer,
                   client.NewWriter(arguments.Text("collection"),
                                    {.max_delay = arguments.Number("delay_ms") * 1ms}));
  const Stopwatch watch;
  const auto start = std::chrono::steady_clock::now();
  for (int64_t i = 0; i < arguments.Number("records"); ++i) {
    std::this_thread::sleep_until(start + i * 5ms);
    RETURN_IF_ERROR(writer.Append({examples[i % kBatch]}));
  }
  RETURN_IF_ERROR(writer.Flush());
  return watch.Rate(arguments.Number("records"));
}

// Reads with the arguments `shuffle`, `balance`, `rehearse` in percent, `window` and `within`. The
// rate counts each record of a window.
StatusOr<Figures> Stream(const Arguments& arguments) {
  Selection selection{.after = arguments.Text("after")};
  if (arguments.Number("shuffle") != 0) selection.shuffle = arguments.Number("shuffle");
  ReadOptions options{.batch_records = kBatch};
  if (arguments.Number("records") != 0) options.limit = arguments.Number("records");
  Ordering ordering{.balance = arguments.Text("balance")};
  if (const int64_t percent = arguments.Number("rehearse"); percent != 0)
    ordering.rehearse = static_cast<double>(percent) / 100;
  if (const auto length = static_cast<uint32_t>(arguments.Number("window")); length != 0)
    ordering.window = {length, length / 4, arguments.Text("within")};
  ASSIGN_OR_RETURN(Client client, Connect(arguments));
  const Stopwatch watch;
  ASSIGN_OR_RETURN(Reader reader,
                   client.Read(arguments.Text("collection"), selection, options, ordering));
  int64_t records = 0;
  while (const auto batch = reader.NextBatch()) {
    for (const RecordView& record : *batch) Touch(*record.example);
    records += std::ssize(*batch);
  }
  RETURN_IF_ERROR(reader.status());
  return watch.Rate(records);
}

StatusOr<Figures> Count(const Arguments& arguments) {
  ASSIGN_OR_RETURN(Client client, Connect(arguments));
  const Stopwatch watch;
  RETURN_IF_ERROR(client.Count(arguments.Text("collection")).status());
  return watch.Rate(1);
}

// Measures the time from calling Append until a following reader has the record.
StatusOr<Figures> Latency(const Arguments& arguments) {
  const std::vector<std::string> examples = MakeExamples(arguments.Number("size"));
  ASSIGN_OR_RETURN(Client client, Connect(arguments));
  ASSIGN_OR_RETURN(Writer writer, client.NewWriter("latency", {.max_delay = 0ms}));
  RETURN_IF_ERROR(client.Append("latency", {}).status());
  ASSIGN_OR_RETURN(Reader reader, client.Read("latency", {.follow = true, .since = 0ms}));
  std::vector<double> waits;
  for (int64_t i = 0; i < arguments.Number("records"); ++i) {
    std::this_thread::sleep_for(2ms);
    const Stopwatch watch;
    RETURN_IF_ERROR(writer.Append({examples[i % kBatch]}));
    if (reader.Next() == nullptr) return reader.status();
    waits.push_back(watch.seconds() * 1000);
  }
  std::sort(waits.begin(), waits.end());
  return Figures{{"median", waits[waits.size() / 2]}, {"p99", waits[waits.size() * 99 / 100]}};
}

}  // namespace

Loads ExampledLoads() {
  return {{"append", Append},   {"append-singly", AppendSingly},
          {"trickle", Trickle}, {"stream", Stream},
          {"count", Count},     {"latency", Latency}};
}

}  // namespace exampled::bench
