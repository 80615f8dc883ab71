// The baseline loads, which measure the machine's sockets and disk without a daemon.
#include <fcntl.h>
#include <sys/socket.h>

#include <cerrno>

#include "base/descriptor.h"
#include "bench/load.h"
#include "ipc/socket.h"

namespace exampled::bench {
namespace {

std::string OneBatch(const Arguments& arguments) {
  std::string batch;
  for (const std::string& example : MakeExamples(arguments.Number("size"))) batch += example;
  return batch;
}

int64_t Batches(const Arguments& arguments) {
  return (arguments.Number("records") + kBatch - 1) / kBatch;
}

StatusOr<Figures> CopyThroughSocket(const Arguments& arguments) {
  const std::string batch = OneBatch(arguments);
  int ends[2];
  if (::socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) return SystemError(errno, "socketpair");
  Descriptor sending(ends[0]);
  const Descriptor receiving(ends[1]);
  ipc::WidenSendBuffer(sending.get());
  const Stopwatch watch;
  RETURN_IF_ERROR(InParallel(2, [&](int64_t side) {
    if (side == 0) {
      const Descriptor socket = std::move(sending);
      for (int64_t i = 0; i < Batches(arguments); ++i) {
        if (::write(socket.get(), batch.data(), batch.size()) != std::ssize(batch))
          return SystemError(errno, "write");
      }
      return OkStatus();
    }
    std::string buffer(1 << 19, 0);
    for (ssize_t size = 0; (size = ::read(receiving.get(), buffer.data(), buffer.size())) > 0;) {
      Touch({buffer.data(), static_cast<size_t>(size)});
    }
    return OkStatus();
  }));
  return watch.Rate(Batches(arguments) * kBatch);
}

StatusOr<Figures> WriteAndSync(const Arguments& arguments) {
  const std::string batch = OneBatch(arguments);
  const std::string path = arguments.Text("file");
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0600));
  if (!file) return SystemError(errno, path);
  ::unlink(path.c_str());
  const Stopwatch watch;
  for (int64_t i = 0; i < Batches(arguments); ++i) {
    if (::write(file.get(), batch.data(), batch.size()) != std::ssize(batch) ||
        ::fdatasync(file.get()) != 0) {
      return SystemError(errno, path);
    }
  }
  return watch.Rate(Batches(arguments) * kBatch);
}

}  // namespace

Loads MachineLoads() { return {{"socket", CopyThroughSocket}, {"sync", WriteAndSync}}; }

}  // namespace exampled::bench
