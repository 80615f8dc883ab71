#include "client/cpp/channel.h"

#include <algorithm>

#include "base/text.h"
#include "ipc/frames.h"
#include "ipc/paths.h"

namespace exampled {
namespace {

using namespace std::chrono_literals;

// These are the minimum timeouts, however short `retry_for` is. The first gives a busy machine time
// to answer a Hello, and the second gives a slow disk time to sync.
constexpr std::chrono::milliseconds kShortestHelloTimeout = 2s;
constexpr std::chrono::milliseconds kShortestSyncTimeout = 5s;
constexpr std::chrono::milliseconds kShortestPause = 5ms;
constexpr std::chrono::milliseconds kLongestPause = 250ms;

bool IsSignalled(const ipc::Wakeup* wakeup) { return !ipc::SleepUntil({}, wakeup); }

}  // namespace

Channel::Channel(ClientOptions options) : options_(std::move(options)) {
  if (options_.socket.empty()) options_.socket = ipc::DefaultSocket();
}

Status Channel::Connect(const ipc::Wakeup* wakeup) {
  if (connected()) return OkStatus();
  timed_out_ = false;
  const ipc::Deadline deadline = std::max(give_up_at_.value_or(ipc::After(options_.retry_for)),
                                          ipc::After(kShortestHelloTimeout));
  ASSIGN_OR_RETURN(const bool answered, Handshake(deadline, wakeup));
  if (answered) return OkStatus();
  Disconnect();
  return IsSignalled(wakeup) ? Cancelled("the read was cancelled") : NotAnswering();
}

StatusOr<bool> Channel::Handshake(ipc::Deadline deadline, const ipc::Wakeup* wakeup) {
  ASSIGN_OR_RETURN(socket_, ipc::Socket::Connect(options_.socket));
  wire::Request hello;
  hello.set_id(kCallId);
  hello.mutable_hello()->set_version(kProtocolVersion);
  Send(EncodeFrame(hello));
  Received answer;
  ASSIGN_OR_RETURN(const bool answered, ReceiveOne(answer, deadline, wakeup));
  knows_orderings_ = answer.reply.hello().knows_orderings();
  if (!answered || answer.reply.hello().version() == kProtocolVersion) return answered;
  Disconnect();
  return FailedPrecondition("what listens at {} does not speak version {} of exampled's protocol",
                            Printable(options_.socket), kProtocolVersion);
}

Status Channel::RequireOrderings() const {
  if (knows_orderings_) return OkStatus();
  return FailedPrecondition("the daemon at {} is too old for this request; upgrade it",
                            Printable(options_.socket));
}

std::chrono::milliseconds Channel::SilenceLimit() const {
  return std::max(options_.retry_for, kShortestHelloTimeout);
}

bool Channel::Send(std::string_view frames) {
  if (!connected()) return false;
  const Status status = socket_->Send(frames, AnswerDeadline());
  if (absl::IsDeadlineExceeded(status)) Disconnect();
  return status.ok();
}

ipc::Deadline Channel::AnswerDeadline() const {
  return ipc::After(std::max(options_.retry_for, kShortestSyncTimeout));
}

Status Channel::NotAnswering() {
  timed_out_ = true;
  Disconnect();
  return Unavailable("the daemon at {} is not answering", Printable(options_.socket));
}

StatusOr<bool> Channel::ReceiveOne(Received& received, ipc::Deadline deadline,
                                   const ipc::Wakeup* wakeup) {
  if (!connected()) return NotAnswering();
  StatusOr<std::optional<ipc::Frame>> frame = socket_->Receive(deadline, wakeup);
  if (frame.ok() && !*frame) return false;
  Status status = frame.status();
  if (status.ok()) {
    received.frame = **std::move(frame);
    status = ParseReply(received.frame.bytes(), received.reply, received.records);
  }
  if (status.ok() && received.reply.has_tensors()) {
    frame = socket_->Receive(ipc::After(SilenceLimit()), wakeup);
    status = frame.status();
    if (frame.ok() && !*frame)
      status = IsSignalled(wakeup) ? Cancelled("the read was cancelled") : NotAnswering();
    if (status.ok()) received.buffer = **std::move(frame);
  }
  if (status.ok() && received.reply.id() == 0 && received.reply.has_error()) {
    status = FromWire(received.reply.error());
  }
  if (status.ok()) return true;
  Disconnect();
  return status;
}

StatusOr<bool> Channel::Receive(Received& received, ipc::Deadline deadline,
                                const ipc::Wakeup* wakeup) {
  while (true) {
    ASSIGN_OR_RETURN(const bool arrived, ReceiveOne(received, deadline, wakeup));
    if (!arrived) return false;
    const wire::Reply& reply = received.reply;
    if (!reply.has_error()) give_up_at_.reset();
    if (reply.has_notice()) Notify(reply.notice().text());
    if (reply.has_progress()) {
      if (on_progress_) on_progress_(reply.progress().done(), reply.progress().total());
      continue;
    }
    if (reply.body_case() != wire::Reply::BODY_NOT_SET) return true;
  }
}

StatusOr<bool> Channel::ReceiveWhileAlive(Received& received, const ipc::Wakeup* wakeup) {
  const std::chrono::milliseconds half = SilenceLimit() / 2;
  for (bool alive = true;;) {
    // After an unanswered probe, this does not wait. It only checks whether the reply has arrived.
    ASSIGN_OR_RETURN(const bool arrived, Receive(received, ipc::After(alive ? half : 0ms), wakeup));
    if (arrived || IsSignalled(wakeup)) return arrived;
    if (!alive) return NotAnswering();
    // A probe that fails with an error still shows that the daemon is not hung. If the daemon has
    // exited, this channel's own connection will report that.
    alive = Channel(options_).Handshake(ipc::After(half), wakeup).value_or(true);
  }
}

void Channel::Notify(std::string_view text) const {
  options_.on_notice ? options_.on_notice(text) : fmt::print(stderr, "exampled: {}\n", text);
}

Status Channel::Backoff(const Status& cause, const ipc::Wakeup* wakeup) {
  Disconnect();
  if (!give_up_at_) {
    give_up_at_ = ipc::After(options_.retry_for);
    pause_ = 0ms;
  }
  if (std::exchange(timed_out_, false) || ipc::After(0ms) >= *give_up_at_) {
    give_up_at_.reset();
    if (options_.retry_for == 0ms) return cause;
    return Annotate(cause, fmt::format("gave up after trying for {:g} s",
                                       std::chrono::duration<double>(options_.retry_for).count()));
  }
  ipc::SleepUntil(std::min(ipc::After(pause_), *give_up_at_), wakeup);
  pause_ = std::clamp(pause_ * 2, kShortestPause, kLongestPause);
  return OkStatus();
}

StatusOr<Received> Channel::Call(wire::Request& request, Retry retry) {
  request.set_id(kCallId);
  request.set_progress(on_progress_ != nullptr);
  bool retried = false;
  return Call(EncodeFrame(request), retry, retried);
}

StatusOr<Received> Channel::Call(std::string_view frame, Retry retry, bool& retried) {
  if (frame.size() - kFrameHeaderBytes > kMaxRequestBytes) {
    return InvalidArgument("the request has {} bytes; the limit is {}", Commas(frame.size()),
                           Commas(kMaxRequestBytes));
  }
  Received received;
  // This request cannot be resent, so first detect a connection that has closed since the last
  // call.
  if (retry == Retry::kIfNotSent && connected()) Receive(received, ipc::After(0ms)).IgnoreError();
  for (bool sent = false;;) {
    Status status = Connect();
    if (status.ok()) {
      retried = sent;
      sent |= Send(frame);
      const ipc::Deadline deadline = AnswerDeadline();
      do {
        const StatusOr<bool> arrived =
            retry == Retry::kAlsoIfSlow ? Receive(received, deadline) : ReceiveWhileAlive(received);
        status = arrived.ok() && !*arrived ? NotAnswering() : arrived.status();
      } while (status.ok() && received.reply.has_notice());
    }
    if (status.ok() && received.reply.has_error()) status = FromWire(received.reply.error());
    if (!absl::IsUnavailable(status) || (sent && retry == Retry::kIfNotSent)) {
      give_up_at_.reset();
      RETURN_IF_ERROR(status);
      return received;
    }
    RETURN_IF_ERROR(Backoff(status));
  }
}

}  // namespace exampled
