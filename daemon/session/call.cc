#include "daemon/session/call.h"

#include "base/clock.h"
#include "base/text.h"
#include "daemon/session/session.h"
#include "ipc/frames.h"

namespace exampled::daemon {
namespace {

constexpr std::chrono::milliseconds kProgressInterval{100};

}  // namespace

Call::Call(Session& session, Incoming incoming)
    : session_(session),
      incoming_(std::move(incoming)),
      request_memory_(session.memory_),
      work_memory_(session.memory_) {
  work_memory_.SetBusy(true);
}

const MemoryLimits& Call::limits() const { return session_.context_.runtime.limits; }

const ipc::Peer& Call::peer() const { return session_.peer_; }

void Call::Send(wire::Reply reply) {
  reply.set_id(request().id());
  SendFrames(EncodeFrame(reply));
}

void Call::SendFrames(std::string frames) { session_.Send(std::move(frames)); }

void Call::SendProgress(uint64_t done, uint64_t total) {
  if (!request().progress() || !can_send() || Uptime() < progress_due_) return;
  progress_due_ = Uptime() + kProgressInterval;
  wire::Reply reply;
  reply.mutable_progress()->set_done(done);
  reply.mutable_progress()->set_total(total);
  Send(std::move(reply));
}

Task Call::Reserve(uint64_t bytes, std::string_view what) {
  if (bytes > limits().largest_allocation) {
    co_return ResourceExhausted(
        "{} would take {} of the daemon's memory, and its max_daemon_memory of {} allows {} for "
        "one request; ask for less at a time, or raise that setting",
        what, ByteSize(bytes), ByteSize(limits().total), ByteSize(limits().largest_allocation));
  }
  work_memory_.Request(bytes, [this] { Wake(); });
  co_return co_await Until([this] { return !work_memory_.waiting(); });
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

// This lets a read prepare one more turn's batches while the previous turn's are being sent.
bool Call::can_send() const {
  return session_.connection_->unsent() < limits().read_batch_bytes / 4 * 5;
}

Task Call::Read(ReadWork work, size_t memory) {
  request_memory_.SetBusy(false);
  const FifoGate::Ticket ticket(session_.read_gate_, [this] { Wake(); });
  CO_RETURN_IF_ERROR(co_await Until([&] { return ticket.first() && can_send(); }));
  if (memory != 0) CO_RETURN_IF_ERROR(co_await Reserve(memory, "the read"));
  must_yield_ = session_.context_.runtime.memory.under_pressure() || !cancelled_.ok();
  co_return co_await session_.context_.runtime.readers.Read(work);
}

bool Call::MayGoOn(size_t output_bytes) const {
  return !must_yield_ && !session_.context_.runtime.readers.has_backlog() &&
         output_bytes + in_transit_ + session_.connection_->unsent() <
             limits().read_batch_bytes / 2 * 5;
}

// The call outlives what is posted here, because the end of its work is posted later.
void Call::SendFromReadThread(std::string frames) {
  in_transit_ += frames.size();
  session_.context_.runtime.loop.Post([this, frames = std::move(frames)]() mutable {
    const size_t bytes = frames.size();
    SendFrames(std::move(frames));
    in_transit_ -= bytes;
    if (session_.context_.runtime.memory.under_pressure()) must_yield_ = true;
  });
}

Task Call::AcquireChangeGate() {
  change_ticket_.emplace(session_.change_gate_, [this] { Wake(); });
  co_return co_await Until([this] { return change_ticket_->first(); });
}

Task Call::WriteAside(WriteWork work) {
  CO_RETURN_IF_ERROR(cancelled_);
  co_return co_await session_.context_.runtime.writer.Write(kRemovalStepBytes, work, lane());
}

Lane* Call::lane() const { return &session_.lane_; }

// ReleaseChangeGate() wakes the next change through the loop, so that change starts only after this
// one has been queued.
Task Call::Write(WriteWork work, std::chrono::milliseconds delay) {
  ReleaseChangeGate();
  request_memory_.SetBusy(true);
  return session_.context_.runtime.writer.Write(incoming_.bytes, work, lane(), delay);
}

Task Call::Remove(WriteWork work) {
  ReleaseChangeGate();
  return session_.context_.runtime.writer.Remove(work, lane());
}

Task Call::Until(absl::FunctionRef<bool()> done) {
  while (cancelled_.ok() && !done()) {
    request_memory_.SetBusy(false);
    work_memory_.SetBusy(false);
    co_await Suspend([this](std::coroutine_handle<> waiter) { waiter_ = waiter; });
  }
  work_memory_.SetBusy(true);
  co_return cancelled_;
}

void Call::Wake() {
  if (waiter_) session_.context_.runtime.loop.Soon(std::exchange(waiter_, nullptr));
}

void Call::Cancel(const Status& reason) {
  cancelled_.Update(reason);
  must_yield_ = true;
  Wake();
}

}  // namespace exampled::daemon
