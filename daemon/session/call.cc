#include "daemon/session/call.h"

#include <exampled/limits.h>

#include "base/text.h"
#include "daemon/session/session.h"
#include "ipc/frames.h"

namespace exampled::daemon {
namespace {

// This lets a read prepare one more turn's batches while the previous turn's are being sent.
constexpr size_t kMaxUnsentToRead = kReadBatchBytes * 5 / 4;

}  // namespace

const ipc::Peer& Call::peer() const { return session_.peer_; }

void Call::Send(wire::Reply reply) {
  reply.set_id(request().id());
  SendFrames(EncodeFrame(reply));
}

void Call::SendFrames(std::string frames) { session_.Send(std::move(frames)); }

void Call::NoteProgress() { session_.memory_.NoteProgress(); }

void Call::SetMemoryUsage(size_t bytes) {
  session_.call_bytes_ += bytes - std::exchange(memory_bytes_, bytes);
  session_.ReportMemory();
}

void Call::SendNotices(const std::vector<std::string>& texts) {
  if (held_notices_) {
    held_notices_->insert(held_notices_->end(), texts.begin(), texts.end());
    return;
  }
  for (const std::string& text : texts) {
    wire::Reply reply;
    reply.mutable_notice()->set_text(Printable(text));
    Send(std::move(reply));
  }
}

void Call::ReleaseNotices() {
  if (const auto held = std::exchange(held_notices_, std::nullopt)) SendNotices(*held);
}

bool Call::can_send() const { return session_.connection_->unsent() < kMaxUnsentToRead; }

Task Call::Read(ReadWork work) {
  const FifoGate::Ticket ticket(session_.read_gate_, [this] { Wake(); });
  CO_RETURN_IF_ERROR(co_await Until([&] { return ticket.first() && can_send(); }));
  co_return co_await session_.context_.runtime.readers.Read(work);
}

Task Call::AcquireChangeGate() {
  change_ticket_.emplace(session_.change_gate_, [this] { Wake(); });
  co_return co_await Until([this] { return change_ticket_->first(); });
}

Lane* Call::lane() const { return &session_.lane_; }

// ReleaseChangeGate() wakes the next change through the loop, so that change starts only after this
// one has been queued.
Task Call::Write(WriteWork work) {
  ReleaseChangeGate();
  return session_.context_.runtime.writer.Write(incoming_.bytes(), work, lane());
}

Task Call::Remove(WriteWork work) {
  ReleaseChangeGate();
  return session_.context_.runtime.writer.Remove(work, lane());
}

Task Call::Until(absl::FunctionRef<bool()> done) {
  while (cancelled_.ok() && !done()) {
    co_await Suspend([this](std::coroutine_handle<> waiter) { waiter_ = waiter; });
  }
  co_return cancelled_;
}

void Call::Wake() {
  if (waiter_) session_.context_.runtime.loop.Soon(std::exchange(waiter_, nullptr));
}

void Call::Cancel(const Status& reason) {
  cancelled_.Update(reason);
  Wake();
}

}  // namespace exampled::daemon
