#pragma once

#include <sys/types.h>

#include <memory>
#include <string>

#include "base/descriptor.h"
#include "base/status.h"

namespace exampled::ipc {

// A socket's name in the file system, which is removed again with this object.
class SocketFile {
 public:
  // Replaces a socket that a crash left behind. Refuses a live one, and any other kind of file.
  static StatusOr<std::unique_ptr<SocketFile>> Bind(const std::string& path, mode_t mode);
  SocketFile(const SocketFile&) = delete;
  ~SocketFile();

  // The listening socket. Once only.
  Descriptor TakeSocket() { return std::move(socket_); }

 private:
  SocketFile(std::string path, Descriptor lock, Descriptor socket)
      : path_(std::move(path)), lock_(std::move(lock)), socket_(std::move(socket)) {}

  std::string path_;
  Descriptor lock_;
  Descriptor socket_;
};

}  // namespace exampled::ipc
