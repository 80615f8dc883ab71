// The daemon's side of a Unix socket: a listener, and connections that support backpressure.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "ipc/frame_decoder.h"
#include "ipc/server/loop.h"

struct uv_pipe_s;

namespace exampled::ipc {

// The credentials of the process that connected, as reported by the kernel.
struct Peer {
  pid_t pid = 0;
  uid_t uid = -1;
  std::vector<gid_t> groups;  // This includes the primary group.
};

// One accepted connection. It delivers incoming frames to a Handler and queues outgoing bytes. Only
// the loop's thread may use it.
class Connection {
 public:
  // The receiver of a connection's events. Only OnClosed may destroy the connection.
  class Handler {
   public:
    virtual ~Handler() = default;
    virtual void OnFrame(Frame frame) = 0;
    // A frame of this size, which is more than a few kilobytes, has begun to arrive. If this pauses
    // the connection, nothing is allocated yet, and it is called again after the pause.
    virtual void OnLargeFrame(size_t bytes) = 0;
    // The input is invalid, and no frame can follow.
    virtual void OnBadFrame(const Status& problem) = 0;
    // unsent() has gone down.
    virtual void OnSent() = 0;
    // This is called once, whichever side closed the connection.
    virtual void OnClosed() = 0;
  };

  Connection(Loop& loop, size_t max_frame_bytes);
  Connection(const Connection&) = delete;

  // Starts delivering frames.
  void Start(Handler& handler);
  StatusOr<Peer> peer() const;

  // Queues bytes to be sent, or does nothing if the connection is closed. The queue is unbounded,
  // so the caller must watch unsent().
  void Send(std::string bytes);
  // Unlike the other methods, this one may be called from any thread.
  size_t unsent() const { return unsent_; }
  // Returns the memory that outgoing frames hold, which is 0 once closed.
  size_t unsent_capacity() const { return unsent_capacity_; }

  // A paused connection delivers no frames and reads no bytes, so the peer eventually blocks.
  void SetPaused(bool paused);

  // Closes the connection and drops any unsent bytes. If there are none, it first sends as much of
  // `final_bytes` as the socket accepts without blocking.
  void Close(std::string final_bytes = "");

 private:
  friend class Listener;
  struct Write;

  void Flush();
  // Returns how many of the bytes the socket accepted, which is 0 while a write is queued.
  size_t TryWrite(std::string& bytes);
  void NoteSent(const std::string& bytes);
  // Hands everything after the first `taken` bytes to libuv's write queue.
  void Queue(std::string bytes, size_t taken);
  void Deliver();
  void SetReading(bool reading);

  Loop& loop_;
  Handle<uv_pipe_s> pipe_;
  FrameDecoder decoder_;
  Handler* handler_ = nullptr;
  std::vector<std::string> outbox_;
  std::atomic<size_t> unsent_ = 0;
  size_t unsent_capacity_ = 0;
  bool paused_ = false;
  bool reading_ = false;
  bool delivering_ = false;
};

// A listening socket on the event loop, which passes each new connection to a callback.
class Listener {
 public:
  using OnConnection = std::function<void(std::unique_ptr<Connection>)>;

  // Starts listening. The listener never removes the socket's file, which may belong to systemd.
  static StatusOr<std::unique_ptr<Listener>> Start(Loop& loop, Descriptor socket,
                                                   size_t max_frame_bytes,
                                                   OnConnection on_connection);

 private:
  Listener(Loop& loop, size_t max_frame_bytes, OnConnection on_connection);
  void Accept();

  Loop& loop_;
  Handle<uv_pipe_s> pipe_;
  size_t max_frame_bytes_;
  OnConnection on_connection_;
};

}  // namespace exampled::ipc
