#pragma once

#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <cerrno>
#include <thread>

#include <exampled/reader.h>

#include "base/descriptor.h"

namespace exampled::cli {

// A thread that watches standard output. When that pipe loses its reader, it sets `left` and
// cancels the read. Otherwise a read that is waiting for records would notice only when the next
// one arrives.
class PipeWatch {
 public:
  PipeWatch(const ReadState& reader, bool& left)
      : stop_(::eventfd(0, EFD_CLOEXEC)), thread_([this, &reader, &left] {
          std::array<pollfd, 2> polled{{{STDOUT_FILENO, 0}, {stop_.get(), POLLIN}}};
          while (::poll(polled.data(), polled.size(), -1) < 0 && errno == EINTR) {
          }
          left = (polled[0].revents & (POLLERR | POLLHUP)) != 0;
          if (left) reader.Cancel();
        }) {}
  PipeWatch(const PipeWatch&) = delete;
  ~PipeWatch() {
    ::eventfd_write(stop_.get(), 1);
    thread_.join();
  }

 private:
  Descriptor stop_;
  std::thread thread_;
};

}  // namespace exampled::cli
