#include "ipc/server/connection.h"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <tuple>

#include <uv.h>

#include "ipc/socket.h"

namespace exampled::ipc {
namespace {

// The receive buffer holds any request but a large append. It is small because idle connections
// have one too.
constexpr size_t kBufferBytes = 4096;
// Small replies are sent together, up to this size.
constexpr size_t kJoinedBytes = 16 << 10;

uv_stream_t* Stream(const Handle<uv_pipe_t>& pipe) {
  return reinterpret_cast<uv_stream_t*>(pipe.get());
}

int DescriptorOf(const Handle<uv_pipe_t>& pipe) {
  int fd = -1;
  if (pipe) uv_fileno(reinterpret_cast<uv_handle_t*>(pipe.get()), &fd);
  return fd;
}

}  // namespace

// A libuv write request, and the bytes that must stay alive until it completes.
struct Connection::Write {
  uv_write_t request{};
  std::string bytes;
};

Connection::Connection(Loop& loop, size_t max_frame_bytes)
    : loop_(loop), pipe_(NewHandle<uv_pipe_t>(this)), decoder_(max_frame_bytes, kBufferBytes) {
  uv_pipe_init(loop.uv(), pipe_.get(), 0);
}

void Connection::Start(Handler& handler) {
  handler_ = &handler;
  WidenSendBuffer(DescriptorOf(pipe_));
  Deliver();
}

StatusOr<Peer> Connection::peer() const {
  const int fd = DescriptorOf(pipe_);
  ucred credentials{};
  socklen_t size = sizeof credentials;
  if (::getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0) {
    return SystemError(errno, "cannot tell who connected");
  }
  // The first call fails, and says how much room the second needs.
  size = 0;
  ::getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, nullptr, &size);
  std::vector<gid_t> groups(size / sizeof(gid_t));
  if (size != 0 && ::getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, groups.data(), &size) != 0) {
    return SystemError(errno, "cannot tell the groups of who connected");
  }
  groups.push_back(credentials.gid);
  return Peer{credentials.pid, credentials.uid, std::move(groups)};
}

void Connection::Send(std::string bytes) {
  if (!pipe_ || bytes.empty()) return;
  unsent_ += bytes.size();
  // The write is deferred, so that the sender can first start another thread on the next batch.
  if (outbox_.empty()) loop_.Soon([this] { Flush(); });
  if (!outbox_.empty() && outbox_.back().size() + bytes.size() <= kJoinedBytes) {
    unsent_capacity_ -= outbox_.back().capacity();
    outbox_.back() += bytes;
  } else {
    outbox_.push_back(std::move(bytes));
  }
  unsent_capacity_ += outbox_.back().capacity();
}

size_t Connection::TryWrite(std::string& bytes) {
  const uv_buf_t buffer{bytes.data(), bytes.size()};
  return std::max(uv_try_write(Stream(pipe_), &buffer, 1), 0);
}

void Connection::NoteSent(const std::string& bytes) {
  unsent_ -= bytes.size();
  unsent_capacity_ -= bytes.capacity();
}

void Connection::Flush() {
  const size_t before = unsent_;
  for (std::string& bytes : std::exchange(outbox_, {})) {
    if (!pipe_) return;
    const size_t taken = TryWrite(bytes);
    taken == bytes.size() ? NoteSent(bytes) : Queue(std::move(bytes), taken);
  }
  if (pipe_ && unsent_ != before) handler_->OnSent();
}

void Connection::Queue(std::string bytes, size_t taken) {
  auto write = std::make_unique<Write>(Write{.bytes = std::move(bytes)});
  write->request.data = write.get();
  const auto on_written = [](uv_write_t* request, int code) {
    std::unique_ptr<Write> done(static_cast<Write*>(request->data));
    auto* self = static_cast<Connection*>(request->handle->data);
    if (self == nullptr) return;
    self->NoteSent(done->bytes);
    done.reset();
    code == 0 ? self->handler_->OnSent() : self->Close();
  };
  const uv_buf_t rest{write->bytes.data() + taken, write->bytes.size() - taken};
  if (uv_write(&write->request, Stream(pipe_), &rest, 1, on_written) != 0) return Close();
  std::ignore = write.release();
}

void Connection::SetPaused(bool paused) {
  if (std::exchange(paused_, paused) != paused) Deliver();
}

void Connection::Close(std::string final_bytes) {
  if (!pipe_) return;
  if (unsent_ == 0 && !final_bytes.empty()) TryWrite(final_bytes);
  pipe_.reset();
  decoder_.Abandon();
  outbox_.clear();
  unsent_ = unsent_capacity_ = 0;
  loop_.Soon([handler = handler_] { handler->OnClosed(); });
}

void Connection::Deliver() {
  if (std::exchange(delivering_, true)) return;
  while (pipe_ && !paused_) {
    if (const size_t bytes = decoder_.next_allocation(); bytes > kBufferBytes) {
      handler_->OnLargeFrame(bytes);
      if (!pipe_ || paused_) break;
    }
    StatusOr<std::optional<Frame>> frame = decoder_.Next();
    if (!frame.ok()) {
      paused_ = true;
      handler_->OnBadFrame(frame.status());
    }
    if (!frame.ok() || !*frame) break;
    handler_->OnFrame(**std::move(frame));
  }
  delivering_ = false;
  SetReading(!paused_);
}

void Connection::SetReading(bool reading) {
  if (!pipe_ || std::exchange(reading_, reading) == reading) return;
  if (!reading) {
    uv_read_stop(Stream(pipe_));
    return;
  }
  const auto lend_room = [](uv_handle_t* handle, size_t /*suggested*/, uv_buf_t* buffer) {
    const std::span<char> room = static_cast<Connection*>(handle->data)->decoder_.ReceiveBuffer();
    *buffer = {room.data(), room.size()};
  };
  const auto on_read = [](uv_stream_t* stream, ssize_t bytes, const uv_buf_t* /*buffer*/) {
    auto* self = static_cast<Connection*>(stream->data);
    if (bytes < 0) return self->Close();
    self->decoder_.Received(bytes);
    self->Deliver();
  };
  if (uv_read_start(Stream(pipe_), lend_room, on_read) != 0) Close();
}

Listener::Listener(Loop& loop, size_t max_frame_bytes, OnConnection on_connection)
    : loop_(loop),
      pipe_(NewHandle<uv_pipe_t>(this)),
      max_frame_bytes_(max_frame_bytes),
      on_connection_(std::move(on_connection)) {
  uv_pipe_init(loop.uv(), pipe_.get(), 0);
}

StatusOr<std::unique_ptr<Listener>> Listener::Start(Loop& loop, Descriptor socket,
                                                    size_t max_frame_bytes,
                                                    OnConnection on_connection) {
  std::unique_ptr<Listener> listener(new Listener(loop, max_frame_bytes, std::move(on_connection)));
  int code = uv_pipe_open(listener->pipe_.get(), socket.get());
  if (code == 0) {
    socket.Release();
    code = uv_listen(Stream(listener->pipe_), SOMAXCONN, [](uv_stream_t* stream, int status) {
      if (status == 0) static_cast<Listener*>(stream->data)->Accept();
    });
  }
  if (code != 0) return SystemError(-code, "cannot listen");
  return listener;
}

void Listener::Accept() {
  auto connection = std::make_unique<Connection>(loop_, max_frame_bytes_);
  if (uv_accept(Stream(pipe_), Stream(connection->pipe_)) == 0)
    on_connection_(std::move(connection));
}

}  // namespace exampled::ipc
