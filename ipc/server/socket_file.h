#pragma once

#include <sys/types.h>

#include <memory>
#include <string>

#include "base/descriptor.h"
#include "base/status.h"

namespace exampled::ipc {

// The owner of a Unix socket's file, which it removes when it is destroyed.
class SocketFile {
 public:
  // Binds and listens at `path`. It replaces a stale socket that a crash left behind, but fails if
  // the path is a live socket or any other kind of file.
  static StatusOr<std::unique_ptr<SocketFile>> Bind(const std::string& path, mode_t mode);
  SocketFile(const SocketFile&) = delete;
  ~SocketFile();

  // Hands over the listening socket. Call it only once.
  Descriptor TakeSocket() { return std::move(socket_); }

 private:
  SocketFile(std::string path, Descriptor lock, Descriptor socket)
      : path_(std::move(path)), lock_(std::move(lock)), socket_(std::move(socket)) {}

  std::string path_;
  Descriptor lock_;
  Descriptor socket_;
};

}  // namespace exampled::ipc
