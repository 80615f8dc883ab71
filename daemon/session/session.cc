#include "daemon/session/session.h"

#include <algorithm>

#include "daemon/config/access.h"
#include "daemon/runtime/log.h"
#include "daemon/session/call.h"
#include "ipc/frames.h"

namespace exampled::daemon {
namespace {

using namespace std::chrono_literals;

// At any of these three limits, the daemon stops reading from the connection until its client or
// the disk catches up (backpressure).
constexpr size_t kMaxOpenCalls = 64;
constexpr size_t kMaxRequestBytesHeld = 7 << 20;
constexpr size_t kMaxUnsentBytes = 2 << 20;
// While all connections together have more than kAppendBacklogBytes bytes of appends waiting, the
// disk is busy anyway, and the tight limit replaces kMaxRequestBytesHeld.
constexpr size_t kAppendBacklogBytes = 12 << 20;
constexpr size_t kTightRequestBytesHeld = 128 << 10;

// A stream (an open read) can wait for ever, so streams must not be able to use up kMaxOpenCalls.
constexpr size_t kMaxStreams = 16;

// How often a connection that is paused for others' sake checks whether they still wait.
constexpr auto kContentionPoll = 20ms;

constexpr auto kHelloTimeout = 10s;
// How long a client has to receive its last replies before the connection is closed.
constexpr auto kFinalRepliesTimeout = 2s;

// Estimates the memory that a request takes until it is answered.
size_t Cost(const Incoming& incoming) {
  constexpr size_t kCoroutineBytes = 4096;
  // SpaceUsedLong() is slow, and a small message makes no difference.
  const bool is_large = incoming.request.ByteSizeLong() > 256;
  return kCoroutineBytes + incoming.frame.bytes().size() +
         incoming.records.capacity() * sizeof(RecordView) +
         (is_large ? incoming.request.SpaceUsedLong() : 0);
}

std::string ErrorFrame(uint64_t id, const Status& status) {
  wire::Reply reply;
  reply.set_id(id);
  ToWire(status, *reply.mutable_error());
  return EncodeFrame(reply);
}

void LogClosing(const ipc::Peer& peer, const Status& reason) {
  LogSparingly(Severity::kWarning, fmt::format("closing the connection of process {} (uid {}): {}",
                                               peer.pid, peer.uid, Message(reason)));
}

}  // namespace

Session::Session(SessionContext& context, std::unique_ptr<ipc::Connection> connection,
                 ipc::Peer peer, ipc::Callback on_end)
    : context_(context),
      connection_(std::move(connection)),
      peer_(std::move(peer)),
      on_end_(std::move(on_end)),
      deadline_(context.runtime.loop),
      update_(context.runtime.loop),
      pipelines_(++context.connections_accepted),
      memory_(context.runtime.memory, peer_.uid, [this] { Evict(); }) {}

Session::~Session() = default;

void Session::Start(const Status& admission) {
  connection_->Start(*this);
  if (!admission.ok()) return OnBadFrame(admission);
  deadline_.Start(kHelloTimeout, [this] { End(Unavailable("no Hello came in time")); });
}

void Session::End(const Status& reason) {
  ending_.Update(reason);
  for (const auto& [id, call] : calls_) call->Cancel(ending_);
  UpdateState();
}

void Session::Reauthorize() {
  if (!HasAnyRight(context_.config, peer_)) return End(NoRights(peer_));
  for (const auto& [id, call] : calls_) {
    if (const Status allowed = Authorize(context_.config, peer_, call->request()); !allowed.ok())
      call->Cancel(allowed);
  }
}

void Session::OnLargeFrame(size_t bytes) {
  incoming_.Request(bytes, [this] { UpdateAfter(0ms); });
  if (incoming_.waiting()) UpdateState();
}

void Session::OnFrame(ipc::Frame frame) {
  memory_.NoteProgress();
  // The call takes the frame's memory over.
  incoming_.Set(0);
  const size_t bytes = frame.bytes().size();
  Incoming incoming{.bytes = bytes, .frame = std::move(frame)};
  Status status = ParseRequest(incoming.frame.bytes(), incoming.request, incoming.records);
  if (incoming.records.empty()) incoming.frame = {};
  incoming.bytes += incoming.records.size() * sizeof(RecordView);
  if (status.ok()) status = Accept(std::move(incoming));
  status.ok() ? UpdateState() : OnBadFrame(status);
}

void Session::OnBadFrame(const Status& problem) {
  LogClosing(peer_, problem);
  End(problem);
}

void Session::OnSent() {
  memory_.NoteProgress();
  for (const auto& [id, call] : calls_) call->Wake();
  UpdateState();
}

void Session::OnClosed() {
  closed_ = true;
  incoming_.Set(0);
  End(Cancelled("the client has gone"));
}

Status Session::Accept(Incoming incoming) {
  if (!got_hello_) return HandleHello(incoming);
  const wire::Request& request = incoming.request;
  const auto open = calls_.find(request.id());
  if (request.has_credit() || request.has_cancel()) {
    // The call may have ended while this was on its way.
    if (open == calls_.end()) return OkStatus();
    if (request.has_cancel()) open->second->Cancel(Cancelled("the client cancelled the request"));
    open->second->credit += request.credit().batches();
    open->second->Wake();
  } else if (request.id() == 0 || open != calls_.end()) {
    return InvalidArgument("a request needs an id that is not 0 and not in use");
  } else if (request.has_read() && streams_ == kMaxStreams) {
    Send(ErrorFrame(request.id(),
                    ResourceExhausted("a connection may have {} reads open", kMaxStreams)));
  } else {
    Run(std::move(incoming));
  }
  return OkStatus();
}

Status Session::HandleHello(const Incoming& incoming) {
  const uint32_t version = incoming.request.hello().version();
  if (version == 0) return InvalidArgument("the first request must be a Hello with a version");
  got_hello_ = true;
  deadline_.Stop();
  wire::Reply reply;
  reply.set_id(incoming.request.id());
  reply.mutable_hello()->set_version(std::min(version, kProtocolVersion));
  reply.mutable_hello()->set_knows_orderings(true);
  Send(EncodeFrame(reply));
  return OkStatus();
}

Detached Session::Run(Incoming incoming) {
  const uint64_t id = incoming.request.id();
  const size_t bytes = incoming.bytes;
  const size_t appended = incoming.request.has_append() ? bytes : 0;
  const size_t cost = Cost(incoming);
  const size_t streams = incoming.request.has_read() ? 1 : 0;
  Call call(*this, std::move(incoming));
  calls_[id] = &call;
  request_bytes_ += bytes;
  streams_ += streams;
  context_.append_bytes += appended;
  call.request_memory_.Set(cost);

  call.pipeline_ = pipelines_.Join(call.request().append());
  const Status status = co_await context_.handle(call);
  call.ReleaseChangeGate();
  pipelines_.Leave(call.request().append(), std::move(call.pipeline_), !status.ok());
  call.ReleaseNotices();
  if (!status.ok()) ToWire(status, *call.reply().mutable_error());
  if (!status.ok() && call.cancelled().ok()) ++context_.runtime.counters.refusals[status.code()];
  if (absl::IsDataLoss(status) || absl::IsInternal(status)) {
    LogSparingly(Severity::kError, Message(status));
  }
  call.SetMemoryUsage(0);
  if (call.reply().body_case() != wire::Reply::BODY_NOT_SET) call.Send(std::move(call.reply()));

  calls_.erase(id);
  request_bytes_ -= bytes;
  context_.append_bytes -= appended;
  streams_ -= streams;
  pipelines_.full() ? End(Unavailable("too many appends have failed on this connection"))
                    : UpdateState();
}

void Session::Send(std::string frames) {
  connection_->Send(std::move(frames));
  ReportMemory();
}

void Session::ReportMemory() { outgoing_.Set(connection_->unsent_capacity()); }

void Session::Evict() {
  const Status reason = Unavailable(
      "the daemon is short of memory, and needs what this connection holds; if this happens often, "
      "raise max_daemon_memory");
  LogClosing(peer_, reason);
  ++context_.runtime.counters.evictions;
  connection_->Close(ErrorFrame(0, reason));
  incoming_.Set(0);
  ReportMemory();
}

void Session::UpdateAfter(std::chrono::milliseconds delay) {
  update_.Start(delay, [this] { UpdateState(); });
}

void Session::UpdateState() {
  ReportMemory();
  // While others wait for memory, a connection has one call at a time besides its streams.
  const size_t most_held = context_.runtime.memory.contended()           ? 0
                           : context_.append_bytes > kAppendBacklogBytes ? kTightRequestBytesHeld
                                                                         : kMaxRequestBytesHeld;
  // The byte limit does not apply if only streams are open. None of them would end by itself, and
  // their Credit messages must still be read.
  const bool busy =
      calls_.size() >= kMaxOpenCalls || (request_bytes_ >= most_held && calls_.size() > streams_);
  if (busy && most_held == 0 && incoming_.bytes() == 0) UpdateAfter(kContentionPoll);
  // A frame that has been granted its memory is always read, since it may be blocking others.
  const bool holds_back = busy || connection_->unsent() >= kMaxUnsentBytes;
  connection_->SetPaused(!ending_.ok() || incoming_.waiting() ||
                         (holds_back && incoming_.bytes() == 0));
  if (ending_.ok() || !calls_.empty()) return;
  if (closed_) {
    if (on_end_) context_.runtime.loop.Soon(std::exchange(on_end_, nullptr));
  } else if (!std::exchange(sent_final_error_, true)) {
    Send(ErrorFrame(0, ending_));
    deadline_.Start(kFinalRepliesTimeout, [this] { connection_->Close(); });
  } else if (connection_->unsent() == 0) {
    connection_->Close();
  }
}

}  // namespace exampled::daemon
