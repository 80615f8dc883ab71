#include <exampled/reader.h>

#include "client/messages.h"
#include "client/stream.h"
#include "proto/frames.h"

namespace exampled {
namespace {

// Batches that may be on their way. The socket's buffer bounds their bytes.
constexpr uint32_t kCredit = 64;

}  // namespace

Reader::Stream::Stream(const ClientOptions& options, wire::Read read, ipc::Bell bell)
    : bell_(std::move(bell)), channel_(options), commits_(options) {
  request_.set_id(Channel::kCallId);
  read.set_credit(kCredit);
  *request_.mutable_read() = std::move(read);
}

StatusOr<std::unique_ptr<Reader::Stream>> Reader::Stream::Open(const ClientOptions& options,
                                                               wire::Read read) {
  ASSIGN_OR_RETURN(ipc::Bell bell, ipc::Bell::Make());
  std::unique_ptr<Stream> stream(new Stream(options, std::move(read), std::move(bell)));
  // The first reply opens the read, or tells a follower that its collection is not there yet. That
  // wait is left to the first Fetch, where it can be cancelled.
  RETURN_IF_ERROR(stream->Await());
  return stream;
}

bool Reader::Stream::Fetch() {
  while (status_.ok() && !ended_) {
    current_.records.clear();
    handed_out_ = 0;
    batch_done_ = true;
    status_ = Await();
    wire::Read& read = *request_.mutable_read();
    if (status_.ok() && current_.reply.has_batch()) {
      read.mutable_selection()->set_after(current_.reply.batch().token());
      if (read.has_limit()) read.set_limit(read.limit() - current_.records.size());
      missed_ += current_.reply.batch().missed();
      return true;
    }
    if (status_.ok() && current_.reply.has_ended()) {
      read.mutable_selection()->set_after(current_.reply.ended().token());
      finished_ = current_.reply.ended().range_finished();
      ended_ = true;
    }
  }
  current_.records.clear();
  channel_.Disconnect();
  return false;
}

Status Reader::Stream::Await() {
  while (!cancelled_) {
    Status status = AwaitOnce();
    if (!absl::IsUnavailable(status)) return status;
    RETURN_IF_ERROR(channel_.Backoff(status, &bell_));
  }
  return Cancelled("the read was cancelled");
}

Status Reader::Stream::AwaitOnce() {
  if (!channel_.connected()) {
    RETURN_IF_ERROR(channel_.Connect());
    channel_.Send(EncodeFrame(request_));
    credit_used_ = 0;
  } else if (credit_used_ >= kCredit / 2) {
    wire::Request more;
    more.set_id(request_.id());
    more.mutable_credit()->set_batches(std::exchange(credit_used_, 0));
    channel_.Send(EncodeFrame(more));
  }
  ASSIGN_OR_RETURN(const bool arrived, channel_.Receive(current_, ipc::kNever, &bell_));
  if (!arrived) return Cancelled("the read was cancelled");
  if (current_.reply.has_error()) return FromWire(current_.reply.error());
  if (current_.reply.has_opened()) TakeOpened();
  if (current_.reply.has_batch()) ++credit_used_;
  return OkStatus();
}

void Reader::Stream::TakeOpened() {
  wire::ReadOpened& opened = *current_.reply.mutable_opened();
  wire::Read& read = *request_.mutable_read();
  if (!read.has_reconnect()) {
    cardinality_ = opened.cardinality();
    if (opened.has_cursor_state()) cursor_state_ = std::move(*opened.mutable_cursor_state());
    read.mutable_reconnect()->set_range_end(opened.range_end());
  }
  read.mutable_selection()->set_after(opened.token());
  missed_ += opened.missed();
}

Reader::Reader(std::unique_ptr<Stream> stream) : stream_(std::move(stream)) {}
Reader::Reader(Reader&&) noexcept = default;
Reader& Reader::operator=(Reader&&) noexcept = default;
Reader::~Reader() = default;

const RecordView* Reader::Next() {
  Stream& stream = *stream_;
  while (stream.handed_out_ == stream.current_.records.size()) {
    if (!stream.Fetch()) return nullptr;
  }
  stream.batch_done_ = false;
  return &stream.current_.records[stream.handed_out_++];
}

std::optional<std::span<const RecordView>> Reader::NextBatch() {
  Stream& stream = *stream_;
  const std::vector<RecordView>& records = stream.current_.records;
  if (stream.handed_out_ == records.size() && !stream.Fetch()) return std::nullopt;
  stream.batch_done_ = true;
  return std::span(records).subspan(std::exchange(stream.handed_out_, records.size()));
}

std::string Reader::token() const {
  const Stream& stream = *stream_;
  if (stream.batch_done_) return stream.request_.read().selection().after();
  return std::string(stream.current_.records[stream.handed_out_ - 1].token);
}

Status Reader::Commit(std::optional<std::string_view> state) {
  const wire::Read& read = stream_->request_.read();
  if (read.selection().cursor().empty())
    return FailedPrecondition("this read has no cursor to commit");
  const std::string tokens[] = {token()};
  wire::Request request;
  RETURN_IF_ERROR(MakeCommit(read.collection(), read.selection().cursor(), tokens, state, request));
  return stream_->commits_.Call(request).status();
}

const Status& Reader::status() const { return stream_->status_; }
bool Reader::finished() const { return stream_->finished_; }
const std::optional<std::string>& Reader::cursor_state() const { return stream_->cursor_state_; }
int64_t Reader::cardinality() const { return stream_->cardinality_; }
uint64_t Reader::missed() const { return stream_->missed_; }

void Reader::Cancel() const {
  stream_->cancelled_ = true;
  stream_->bell_.Ring();
}

}  // namespace exampled
