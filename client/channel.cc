#include "client/channel.h"

#include <algorithm>

#include "proto/frames.h"
#include "proto/text.h"

namespace exampled {
namespace {

using namespace std::chrono_literals;

// A daemon that has just been started may still be recovering its store.
constexpr std::chrono::milliseconds kHelloPatience = 30s;
// Even a sound disk can take seconds to sync.
constexpr std::chrono::milliseconds kShortestPatience = 5s;
constexpr std::chrono::milliseconds kShortestPause = 5ms;
constexpr std::chrono::milliseconds kLongestPause = 250ms;

}  // namespace

Status Channel::Connect() {
  if (connected()) return OkStatus();
  ASSIGN_OR_RETURN(socket_, ipc::Socket::Connect(options_.socket));
  wire::Request hello;
  hello.set_id(kCallId);
  hello.mutable_hello()->set_version(kProtocolVersion);
  Send(EncodeFrame(hello));
  Received answer;
  const ipc::Deadline deadline = std::min(
      ipc::After(kHelloPatience), std::max(give_up_at_.value_or(ipc::kNever), ipc::After(1s)));
  ASSIGN_OR_RETURN(const bool answered, ReceiveOne(answer, deadline, nullptr));
  if (answered && answer.reply.hello().version() == kProtocolVersion) return OkStatus();
  if (!answered) return NotAnswering();
  Disconnect();
  return FailedPrecondition("what listens at {} does not speak version {} of exampled's protocol",
                            Printable(options_.socket), kProtocolVersion);
}

bool Channel::Send(std::string_view frames) {
  if (!connected()) return false;
  const Status status = socket_->Send(frames, AnswerDeadline());
  if (absl::IsDeadlineExceeded(status)) Disconnect();
  return status.ok();
}

ipc::Deadline Channel::AnswerDeadline() const {
  return ipc::After(std::max(options_.retry_for, kShortestPatience));
}

Status Channel::NotAnswering() {
  Disconnect();
  return Unavailable("the daemon at {} is not answering", Printable(options_.socket));
}

StatusOr<bool> Channel::ReceiveOne(Received& received, ipc::Deadline deadline,
                                   const ipc::Bell* bell) {
  if (!connected()) return NotAnswering();
  StatusOr<std::optional<ipc::Frame>> frame = socket_->Receive(deadline, bell);
  if (frame.ok() && !*frame) return false;
  Status status = frame.status();
  if (status.ok()) {
    received.frame = **std::move(frame);
    status = ParseReply(received.frame.bytes(), received.reply, received.records);
  }
  if (status.ok() && received.reply.has_tensors()) {
    frame = socket_->Receive(ipc::kNever, bell);
    status = frame.ok() && !*frame ? Cancelled("the read was cancelled") : frame.status();
    if (status.ok()) received.buffer = **std::move(frame);
  }
  if (status.ok() && received.reply.id() == 0 && received.reply.has_error()) {
    status = FromWire(received.reply.error());
  }
  if (status.ok()) return true;
  Disconnect();
  return status;
}

StatusOr<bool> Channel::Receive(Received& received, ipc::Deadline deadline, const ipc::Bell* bell) {
  while (true) {
    ASSIGN_OR_RETURN(const bool arrived, ReceiveOne(received, deadline, bell));
    if (!arrived) return false;
    const wire::Reply& reply = received.reply;
    if (!reply.has_error()) give_up_at_.reset();
    if (reply.has_notice() && options_.on_notice) {
      options_.on_notice(reply.notice().text());
    } else if (reply.has_notice()) {
      fmt::print(stderr, "exampled: {}\n", reply.notice().text());
    }
    if (reply.body_case() != wire::Reply::BODY_NOT_SET) return true;
  }
}

Status Channel::Backoff(const Status& cause, const ipc::Bell* bell) {
  Disconnect();
  if (!give_up_at_) {
    give_up_at_ = ipc::After(options_.retry_for);
    pause_ = 0ms;
  }
  if (ipc::After(0ms) >= *give_up_at_) {
    give_up_at_.reset();
    if (options_.retry_for == 0ms) return cause;
    return Annotate(cause, fmt::format("gave up after trying for {:g} s",
                                       std::chrono::duration<double>(options_.retry_for).count()));
  }
  ipc::SleepUntil(std::min(ipc::After(pause_), *give_up_at_), bell);
  pause_ = std::clamp(pause_ * 2, kShortestPause, kLongestPause);
  return OkStatus();
}

StatusOr<Received> Channel::Call(wire::Request& request, Retry retry) {
  request.set_id(kCallId);
  bool retried = false;
  return Call(EncodeFrame(request), retry, retried);
}

StatusOr<Received> Channel::Call(std::string_view frame, Retry retry, bool& retried) {
  if (frame.size() - kFrameHeaderBytes > kMaxRequestBytes) {
    return InvalidArgument("the request has {} bytes; the limit is {}", Commas(frame.size()),
                           Commas(kMaxRequestBytes));
  }
  Received received;
  // Finds out whether the daemon has left since the last call, where sending would be a risk.
  if (retry == Retry::kIfNotSent) Receive(received, ipc::After(0ms)).IgnoreError();
  for (bool sent = false;;) {
    Status status = Connect();
    if (status.ok()) {
      retried = sent;
      sent |= Send(frame);
      const ipc::Deadline deadline = retry == Retry::kAlsoIfSlow ? AnswerDeadline() : ipc::kNever;
      do {
        const StatusOr<bool> arrived = Receive(received, deadline);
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
