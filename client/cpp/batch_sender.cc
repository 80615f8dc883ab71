#include "client/cpp/batch_sender.h"

#include <csignal>

#include "base/text.h"
#include "client/cpp/messages.h"
#include "ipc/frames.h"

namespace exampled {
namespace {

// The most unacknowledged batches. The replies to this many always fit in the daemon's buffers, so
// sending cannot deadlock.
constexpr size_t kMaxInFlight = 16;

// Starts a thread with all signals blocked, so that it never handles those of the host program.
template <typename Work>
std::thread StartWithSignalsBlocked(Work work) {
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread thread(std::move(work));
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return thread;
}

}  // namespace

Writer::BatchSender::BatchSender(const ClientOptions& client, WriterOptions options,
                                 ipc::Wakeup wakeup)
    : options_(std::move(options)),
      wakeup_(std::move(wakeup)),
      queue_(options_, wakeup_),
      channel_(client) {}

StatusOr<std::unique_ptr<Writer::BatchSender>> Writer::BatchSender::Start(
    const ClientOptions& client, std::string_view collection, WriterOptions options, bool replace) {
  ASSIGN_OR_RETURN(ipc::Wakeup wakeup, ipc::Wakeup::Make());
  std::unique_ptr<BatchSender> sender(
      new BatchSender(client, std::move(options), std::move(wakeup)));
  sender->header_.set_collection(std::string(collection));
  sender->header_.set_replace(replace);
  sender->header_.set_skip_invalid(sender->options_.skip_invalid);
  if (sender->options_.source.empty()) {
    MakeAnonymous(*sender->header_.mutable_source());
  } else {
    RETURN_IF_ERROR(sender->Claim());
  }
  sender->thread_ = StartWithSignalsBlocked([self = sender.get()] { self->Run(); });
  return sender;
}

Writer::BatchSender::~BatchSender() {
  if (!thread_.joinable()) return;
  queue_.Close();
  thread_.join();
}

Status Writer::BatchSender::Claim() {
  wire::Request request;
  request.mutable_claim_source()->set_collection(header_.collection());
  request.mutable_claim_source()->set_name(options_.source);
  ASSIGN_OR_RETURN(const Received received, channel_.Call(request));
  const wire::SourceClaimed& claimed = received.reply.source_claimed();
  header_.mutable_source()->set_name(options_.source);
  header_.mutable_source()->set_lease(claimed.lease());
  acknowledged_ = claimed.sequence();
  source_counts_ = claimed.counts();
  start_position_ = claimed.position();
  return OkStatus();
}

void Writer::BatchSender::Run() {
  const bool retry_forever = channel_.options().retry_for == std::chrono::milliseconds::max();
  while (queue_.AwaitWork()) {
    Status status;
    do {
      status = Step();
    } while (status.ok() && !in_flight_.empty());
    if (status.ok()) continue;
    channel_.Disconnect();
    const bool disk_full = absl::IsResourceExhausted(status);
    const bool transient = disk_full || absl::IsUnavailable(status);
    if (transient && in_flight_.empty()) continue;
    if (transient && (retry_forever || !disk_full) && !queue_.stalled())
      status = channel_.Backoff(status);
    if (status.ok()) continue;
    queue_.Stop(status, transient);
    if (options_.on_stop) options_.on_stop(status);
  }
  ReportRemoved();
}

Status Writer::BatchSender::Step() {
  if (!channel_.connected()) sent_ = 0;
  if (sent_ != 0 && in_flight_.front().answer) {
    const wire::Reply answer = *std::exchange(in_flight_.front().answer, std::nullopt);
    return answer.has_error() ? OnError(answer.error()) : OnAppended(answer.appended());
  }
  ipc::Deadline next = ipc::kNever;
  if (sent_ == in_flight_.size() && sent_ < kMaxInFlight && refused_.ok()) {
    if (std::optional<Batch> batch = queue_.Pop(next)) in_flight_.push_back({*std::move(batch)});
  }
  if (sent_ < in_flight_.size()) {
    RETURN_IF_ERROR(channel_.Connect());
    InFlight& flight = in_flight_[sent_++];
    flight.answer.reset();
    header_.mutable_source()->set_sequence(acknowledged_ + sent_);
    if (channel_.Send(flight.batch.Frame(header_))) ++flight.times_sent;
    next = {};
    if (sent_ == 1) answer_due_ = channel_.AnswerDeadline();
  }
  if (sent_ != 0) next = std::min(next, answer_due_);
  Received received;
  bool arrived = false;
  if (channel_.connected() || sent_ != 0) {
    ASSIGN_OR_RETURN(arrived, channel_.Receive(received, next, &wakeup_));
  } else {
    ipc::SleepUntil(next, &wakeup_);
  }
  if (!arrived && sent_ != 0 && ipc::After({}) >= answer_due_) return channel_.NotAnswering();
  if (!arrived) wakeup_.Reset();
  if (arrived) answer_due_ = channel_.AnswerDeadline();
  const wire::Reply& reply = received.reply;
  const uint64_t index = reply.id() - acknowledged_ - 1;
  if (arrived && index < sent_ && (reply.has_error() || reply.has_appended()))
    in_flight_[index].answer = reply;
  return OkStatus();
}

Status Writer::BatchSender::OnAppended(const wire::Appended& appended) {
  for (const wire::Refusal& refusal : appended.refusals()) Report(refusal);
  const wire::AppendCounts added = TakeNewCounts(appended.source_counts(), source_counts_);
  counts_.stored += added.stored();
  counts_.duplicates += added.duplicates();
  counts_.skipped += added.skipped();
  unreported_removed_ += added.removed();
  if (ipc::After({}) >= next_report_) ReportRemoved();
  queue_.Acknowledge(in_flight_.front().batch.bytes(), counts_, refused_);
  in_flight_.pop_front();
  --sent_;
  ++acknowledged_;
  return refused_;
}

Status Writer::BatchSender::OnError(const wire::Error& error) {
  // The daemon refuses whatever was sent behind this batch.
  channel_.Disconnect();
  Status status = FromWire(error);
  InFlight& first = in_flight_.front();
  // None of the copies on that connection is stored, so they do not count as attempts in doubt.
  if (absl::IsResourceExhausted(status)) {
    for (size_t i = 0; i < sent_; ++i)
      in_flight_[i].times_sent = std::max(0, in_flight_[i].times_sent - 1);
  }
  // The daemon no longer knows this anonymous source. Starting again under a new name is safe only
  // if no earlier copy of the batch can have been stored.
  if (absl::IsNotFound(status) && header_.source().anonymous() && first.times_sent == 1) {
    MakeAnonymous(*header_.mutable_source());
    acknowledged_ = 0;
    source_counts_.Clear();
    return OkStatus();
  }
  if (!error.has_refusal() || error.refusal().index() >= first.batch.records()) return status;
  Report(error.refusal());
  const uint64_t index = first.batch.first_index() + error.refusal().index();
  refused_ = ErrorKind{status.code()}("record {} {}; the records before it are stored",
                                      Commas(index), error.refusal().reason());
  if (error.refusal().index() == 0) return refused_;
  first.batch.Truncate(error.refusal().index());
  in_flight_.erase(in_flight_.begin() + 1, in_flight_.end());
  return OkStatus();
}

void Writer::BatchSender::ReportRemoved() {
  if (unreported_removed_ == 0) return;
  channel_.Notify(RemovedTokensNotice(std::exchange(unreported_removed_, 0)));
  next_report_ = ipc::After(std::chrono::minutes(1));
}

void Writer::BatchSender::Report(const wire::Refusal& refusal) const {
  const Batch& batch = in_flight_.front().batch;
  if (!options_.on_refusal || refusal.index() >= batch.records()) return;
  options_.on_refusal({batch.first_index() + refusal.index(),
                       std::string(batch.OffsetAfter(refusal.index())), refusal.reason()});
}

}  // namespace exampled
