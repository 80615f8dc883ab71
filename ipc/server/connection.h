// The daemon's end of a connection: frames in, bytes out, and the means to bound both.
#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "ipc/frame_decoder.h"
#include "ipc/server/loop.h"

struct uv_pipe_s;

namespace exampled::ipc {

// Who connected, as the kernel saw it.
struct Peer {
  pid_t pid = 0;
  uid_t uid = -1;
  std::vector<gid_t> groups;  // The primary one too.
};

class Connection {
 public:
  // None of these may destroy the connection, except OnClosed.
  class Handler {
   public:
    virtual ~Handler() = default;
    virtual void OnFrame(Frame frame) = 0;
    // A frame has begun to arrive, and held() counts all of it.
    virtual void OnFrameBegun() = 0;
    // No frame can follow this.
    virtual void OnBadFrame(const Status& problem) = 0;
    // unsent() has gone down.
    virtual void OnSent() = 0;
    // Once, whichever side closed.
    virtual void OnClosed() = 0;
  };

  Connection(Loop& loop, size_t max_frame_bytes);
  Connection(const Connection&) = delete;

  // Starts delivering frames.
  void Start(Handler& handler);
  StatusOr<Peer> peer() const;

  // libuv's queue has no bound: whoever sends must watch unsent(). Does nothing once closed.
  void Send(std::string bytes);
  size_t unsent() const { return unsent_; }
  // The memory that frames take on their way in and out. 0 once closed.
  size_t held() const { return decoder_.held() + unsent_capacity_; }

  // While paused it delivers no frame and reads no byte, so the peer comes to wait.
  void SetPaused(bool paused);

  // Drops what is unsent. If there is nothing, first sends `final_bytes`, as far as the socket
  // takes them.
  void Close(std::string final_bytes = "");

 private:
  friend class Listener;
  struct Write;

  void Flush();
  // How many of the bytes the socket took: none while a write is queued.
  size_t TryWrite(std::string& bytes);
  void NoteSent(const std::string& bytes);
  // Leaves what is after the first `taken` bytes to libuv.
  void Queue(std::string bytes, size_t taken);
  void Deliver();
  void SetReading(bool reading);

  Loop& loop_;
  Handle<uv_pipe_s> pipe_;
  FrameDecoder decoder_;
  Handler* handler_ = nullptr;
  std::vector<std::string> outbox_;
  size_t unsent_ = 0;
  size_t unsent_capacity_ = 0;
  bool paused_ = false;
  bool reading_ = false;
  bool delivering_ = false;
};

class Listener {
 public:
  using OnConnection = std::function<void(std::unique_ptr<Connection>)>;

  // Never removes the socket's file, which may be systemd's.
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
