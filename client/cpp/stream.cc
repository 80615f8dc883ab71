#include "client/cpp/stream.h"

#include "base/text.h"
#include "client/cpp/commit.h"
#include "client/cpp/messages.h"
#include "formats/tensor/array_type.h"
#include "ipc/frames.h"

namespace exampled {
namespace {

// The number of batches that the daemon may send ahead. The socket's buffer limits their bytes.
constexpr uint32_t kCredit = 64;

// Points `view` at a tensor in `buffer`. Returns false unless the tensor lies within the buffer, so
// that the view's accessors cannot read outside it.
bool View(const wire::Tensor& tensor, std::string_view buffer, TensorView& view) {
  view = {.name = tensor.name(),
          .dtype = static_cast<DType>(tensor.dtype()),
          .shape = {tensor.shape().data(), static_cast<size_t>(tensor.shape_size())}};
  if (std::max(tensor.data_begin(), tensor.offsets_begin()) > buffer.size()) return false;
  view.data = buffer.substr(tensor.data_begin(), tensor.data_size());
  if (view.dtype != DType::kString)
    return view.data.size() == uint64_t{view.size()} * ElementBytes(tensor.dtype());
  if (view.size() >= (buffer.size() - tensor.offsets_begin()) / sizeof(int64_t)) return false;
  view.offsets = {reinterpret_cast<const int64_t*>(buffer.data() + tensor.offsets_begin()),
                  view.size() + 1};
  return true;
}

}  // namespace

ReadState::Stream::Stream(const ClientOptions& options, wire::Read read, ipc::Wakeup wakeup)
    : wakeup_(std::move(wakeup)), channel_(options), commits_(options) {
  request_.set_id(Channel::kCallId);
  read.set_credit(kCredit);
  read.set_state_delivery(wire::Read::STATE_IN_PARTS);
  *request_.mutable_read() = std::move(read);
}

StatusOr<std::unique_ptr<ReadState::Stream>> ReadState::Stream::Open(const ClientOptions& options,
                                                                     wire::Read read) {
  ASSIGN_OR_RETURN(ipc::Wakeup wakeup, ipc::Wakeup::Make());
  // The only reply that can precede ReadOpened tells a `follow` read that its collection does not
  // exist yet. The first Fetch then does the waiting, because the caller can cancel it there.
  const bool may_wait = read.selection().follow();
  std::unique_ptr<Stream> stream(new Stream(options, std::move(read), std::move(wakeup)));
  do {
    RETURN_IF_ERROR(stream->Await());
  } while (!stream->current.reply.has_opened() && !may_wait);
  return stream;
}

bool ReadState::Stream::Fetch() {
  handed_out = nullptr;
  while (status.ok() && !ended_ && (status = Await()).ok()) {
    const wire::Reply& reply = current.reply;
    if (reply.has_batch()) {
      MoveTo(reply.batch().token(), current.records.size() / std::max(window_length, 1U),
             reply.batch().missed());
      return true;
    }
    if (reply.has_tensors()) {
      if (!(status = ViewTensors()).ok()) break;
      MoveTo(reply.tensors().token(), reply.tensors().rows(), reply.tensors().missed());
      skipped += reply.tensors().skipped();
      return true;
    }
    if (reply.has_ended()) {
      MoveTo(reply.ended().token(), 0, reply.ended().missed());
      skipped += reply.ended().skipped();
      finished = reply.ended().range_finished();
      ended_ = true;
    }
  }
  current.records.clear();
  channel_.Disconnect();
  return false;
}

Status ReadState::Stream::ViewTensors() {
  const wire::TensorBatch& batch = current.reply.tensors();
  tensors.resize(batch.tensors_size());
  for (int i = 0; i < batch.tensors_size(); ++i) {
    if (!View(batch.tensors(i), current.buffer.bytes(), tensors[i]))
      return Internal("the daemon sent a tensor that does not fit its buffer");
  }
  return OkStatus();
}

void ReadState::Stream::MoveTo(const std::string& token, uint64_t records, uint64_t newly_missed) {
  wire::Read& read = *request_.mutable_read();
  read.mutable_selection()->set_after(token);
  if (read.has_limit()) read.set_limit(read.limit() - records);
  missed += newly_missed;
}

Status ReadState::Stream::Await() {
  while (!cancelled_) {
    Status outcome = AwaitOnce();
    if (outcome.ok() && current.reply.has_state_part()) continue;
    if (!absl::IsUnavailable(outcome)) return outcome;
    RETURN_IF_ERROR(channel_.Backoff(outcome, &wakeup_));
  }
  return Cancelled("the read was cancelled");
}

Status ReadState::Stream::AwaitOnce() {
  if (!channel_.connected()) {
    RETURN_IF_ERROR(channel_.Connect(&wakeup_));
    if (request_.read().selection().has_ordering()) RETURN_IF_ERROR(channel_.RequireOrderings());
    channel_.Send(EncodeFrame(request_));
    credit_used_ = 0;
    state_parts_.clear();
    waits_for_records_ = false;
  } else if (credit_used_ >= kCredit / 2) {
    wire::Request more;
    more.set_id(request_.id());
    more.mutable_credit()->set_batches(std::exchange(credit_used_, 0));
    channel_.Send(EncodeFrame(more));
  }
  ASSIGN_OR_RETURN(const bool arrived, waits_for_records_
                                           ? channel_.Receive(current, ipc::kNever, &wakeup_)
                                           : channel_.ReceiveWhileAlive(current, &wakeup_));
  if (!arrived) return Cancelled("the read was cancelled");
  if (current.reply.has_state_part()) {
    const wire::StatePart& part = current.reply.state_part();
    state_parts_.reserve(std::min<uint64_t>(part.total_bytes(), kLargestStateBytes));
    state_parts_ += part.data();
    return OkStatus();
  }
  waits_for_records_ = request_.read().selection().follow();
  if (current.reply.has_error()) return FromWire(current.reply.error());
  if (current.reply.has_opened()) RETURN_IF_ERROR(TakeOpened());
  if (current.reply.has_batch() || current.reply.has_tensors()) ++credit_used_;
  return OkStatus();
}

Status ReadState::Stream::TakeOpened() {
  wire::ReadOpened& opened = *current.reply.mutable_opened();
  wire::Read& read = *request_.mutable_read();
  if (!read.has_reconnect()) {
    if (!state_parts_.empty()) opened.set_cursor_state(std::exchange(state_parts_, {}));
    if (opened.has_cursor_state() && state_was_asked_for_) {
      return Aborted(
          "cursor {} had no state when this reader was asked for it, but another reader has "
          "committed one since; open a new reader and start from that state",
          Quote(read.selection().cursor()));
    }
    cardinality = opened.cardinality();
    window_length = opened.window_length();
    if (opened.has_cursor_state()) cursor_state_ = std::move(*opened.mutable_cursor_state());
    if (read.has_tensors()) read.mutable_tensors()->set_schema(opened.schema());
    read.mutable_reconnect()->set_range_end(opened.range_end());
  }
  MoveTo(opened.token(), 0, opened.missed());
  return OkStatus();
}

const std::optional<std::string>& ReadState::Stream::CursorState() {
  state_was_asked_for_ = true;
  return cursor_state_;
}

std::string ReadState::Stream::Token() const {
  return handed_out != nullptr ? std::string(handed_out->token)
                               : request_.read().selection().after();
}

Status ReadState::Stream::Commit(std::optional<std::string_view> state) {
  const wire::Read& read = request_.read();
  if (read.selection().cursor().empty())
    return FailedPrecondition("this read has no cursor to commit");
  const CursorTokens cursor{read.collection(), read.selection().cursor(), {Token()}};
  return CommitCursors(commits_, {&cursor, 1}, state);
}

void ReadState::Stream::Cancel() {
  cancelled_ = true;
  wakeup_.Signal();
}

}  // namespace exampled
