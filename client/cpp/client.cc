// The client's calls that store and fetch records.
#include <exampled/client.h>

#include "base/text.h"
#include "client/cpp/batch_sender.h"
#include "client/cpp/client_state.h"
#include "client/cpp/stream.h"
#include "ipc/frames.h"

namespace exampled {

StatusOr<Client> Client::Connect(ClientOptions options) {
  auto state = std::make_unique<State>(State{Channel(std::move(options))});
  RETURN_IF_ERROR(state->channel.Connect());
  return Client(std::move(state));
}

Client::Client(std::unique_ptr<State> state) : state_(std::move(state)) {}
Client::Client(Client&&) noexcept = default;
Client& Client::operator=(Client&&) noexcept = default;
Client::~Client() = default;

const std::string& Client::socket() const { return state_->channel.options().socket; }

StatusOr<Writer> Client::NewWriter(std::string_view collection, WriterOptions options) {
  RETURN_IF_ERROR(CheckName("collection", collection));
  ASSIGN_OR_RETURN(auto sender, Writer::BatchSender::Start(state_->channel.options(), collection,
                                                           std::move(options), false));
  return Writer(std::move(sender));
}

StatusOr<Writer> Client::NewReplacingWriter(std::string_view collection, WriterOptions options) {
  RETURN_IF_ERROR(CheckName("collection", collection));
  RETURN_IF_ERROR(state_->channel.RequireOrderings());
  options.batch_records = std::min<uint32_t>(options.batch_records, kMaxReplacements);
  ASSIGN_OR_RETURN(auto sender, Writer::BatchSender::Start(state_->channel.options(), collection,
                                                           std::move(options), true));
  return Writer(std::move(sender));
}

StatusOr<AppendCounts> Client::Append(std::string_view collection,
                                      std::span<const RecordView> records) {
  return state_->Append(collection, records, false);
}

StatusOr<AppendCounts> Client::Replace(std::string_view collection,
                                       std::span<const RecordView> records) {
  RETURN_IF_ERROR(state_->channel.RequireOrderings());
  return state_->Append(collection, records, true);
}

StatusOr<AppendCounts> Client::State::Append(std::string_view collection,
                                             std::span<const RecordView> records, bool replace) {
  if (records.size() > kMaxBatchRecords) {
    return InvalidArgument("a batch may have at most {} records; use a Writer for more",
                           Commas(kMaxBatchRecords));
  }
  // The source stays out of the map until this batch is acknowledged. After any other outcome its
  // sequence number is unknown, so the next call must start a new source.
  AnonymousSource source;
  if (const auto known = sources.find(collection); known != sources.end()) {
    source = std::move(sources.extract(known).mapped());
  } else {
    RETURN_IF_ERROR(SetTarget(collection, source.header));
    MakeAnonymous(*source.header.mutable_source());
  }
  const uint64_t sequence = source.header.source().sequence() + 1;
  source.header.mutable_source()->set_sequence(sequence);
  source.header.set_replace(replace);
  std::string frame;
  BeginFrame(wire::Request::kAppendFieldNumber, frame);
  for (const RecordView& record : records) EncodeRecord(record, frame);
  EndFrame(0, Channel::kCallId, source.header, frame);

  bool retried = false;
  // A replacement waits for the store to be purged, which may take long.
  const StatusOr<Received> received =
      channel.Call(frame, replace ? Channel::Retry::kAlways : Channel::Retry::kAlsoIfSlow, retried);
  const bool source_expired = absl::IsNotFound(received.status()) && sequence > 1;
  if (source_expired && !retried) return Append(collection, records, replace);
  RETURN_IF_ERROR(received.status());
  const wire::AppendCounts counts =
      TakeNewCounts(received->reply.appended().source_counts(), source.counts);
  sources.emplace(collection, std::move(source));
  if (counts.removed() != 0) channel.Notify(RemovedTokensNotice(counts.removed()));
  return FromWire(counts);
}

StatusOr<Reader> Client::Read(std::string_view collection, const Selection& selection,
                              const ReadOptions& options, const Ordering& ordering) {
  return ReadWithOrigin("", collection, selection, options, ordering);
}

StatusOr<Reader> Client::ReadWithOrigin(std::string_view origin, std::string_view collection,
                                        const Selection& selection, const ReadOptions& options,
                                        const Ordering& ordering) {
  wire::Read read;
  if (!origin.empty()) {
    RETURN_IF_ERROR(CheckName("origin", origin));
    RETURN_IF_ERROR(state_->channel.RequireOrderings());
    read.set_origin(std::string(origin));
  }
  RETURN_IF_ERROR(MakeRead(collection, selection, options, ordering, read));
  ASSIGN_OR_RETURN(auto stream,
                   ReadState::Stream::Open(state_->channel.options(), std::move(read)));
  return Reader(std::move(stream));
}

StatusOr<std::vector<TrainingExampleRecord>> Client::Get(std::string_view collection,
                                                         std::span<const std::string> tokens) {
  return state_->Get(collection, tokens, false);
}

StatusOr<std::vector<TrainingExampleRecord>> Client::GetExisting(
    std::string_view collection, std::span<const std::string> tokens) {
  RETURN_IF_ERROR(state_->channel.RequireOrderings());
  return state_->Get(collection, tokens, true);
}

StatusOr<std::vector<TrainingExampleRecord>> Client::State::Get(std::string_view collection,
                                                                std::span<const std::string> tokens,
                                                                bool skip_missing) {
  constexpr size_t kTokensAtOnce = 512;
  std::vector<TrainingExampleRecord> records;
  for (std::span<const std::string> rest = tokens; !rest.empty();) {
    wire::Request request;
    RETURN_IF_ERROR(SetTarget(collection, *request.mutable_get()));
    request.mutable_get()->set_skip_missing(skip_missing);
    for (const std::string& token : rest.first(std::min(rest.size(), kTokensAtOnce))) {
      request.mutable_get()->add_tokens(token);
    }
    ASSIGN_OR_RETURN(const Received received, channel.Call(request));
    const size_t answered =
        skip_missing ? received.reply.batch().tokens_answered() : received.records.size();
    if (answered == 0) return Internal("the daemon answered with no record");
    rest = rest.subspan(std::min(answered, rest.size()));
    for (const RecordView& view : received.records) {
      ASSIGN_OR_RETURN(TrainingExampleRecord record,
                       TrainingExampleRecord::Builder()
                           .SetTrainingExample(std::string(view.example.value_or("")))
                           .SetResumptionToken(std::string(view.token))
                           .Build());
      records.push_back(std::move(record));
    }
  }
  return records;
}

}  // namespace exampled
