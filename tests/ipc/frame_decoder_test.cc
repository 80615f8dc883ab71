#include "ipc/frame_decoder.h"

#include <algorithm>
#include <random>

#include "base/bytes.h"
#include "ipc/server/socket_file.h"
#include "ipc/socket.h"
#include "tests/support/files.h"
#include "tests/support/test.h"

namespace exampled::ipc {
namespace {

size_t Feed(FrameDecoder& decoder, std::string_view bytes) {
  const std::span<char> room = decoder.ReceiveBuffer();
  const size_t size = bytes.copy(room.data(), room.size());
  decoder.Received(size);
  return size;
}

}  // namespace

TEST_CASE("Frames come out whole however the stream is cut") {
  std::mt19937 random(1);
  std::vector<std::string> sent;
  std::string stream;
  for (int i = 0; i < 500; ++i) {
    sent.emplace_back(random() % 3 == 0 ? random() % 300 : random() % 4, static_cast<char>(i));
    AppendFixed(static_cast<uint32_t>(sent.back().size()), stream);
    stream += sent.back();
  }
  for (const size_t longest_piece : {1, 7, 1000}) {
    FrameDecoder decoder(299, 32);
    std::vector<std::string> received;
    for (std::string_view rest = stream; !rest.empty();) {
      rest.remove_prefix(Feed(decoder, rest.substr(0, 1 + random() % longest_piece)));
      while (const auto frame = VALUE(decoder.Next())) received.emplace_back(frame->bytes());
    }
    CHECK(received == sent);
  }
}

TEST_CASE("A frame over the limit is refused by its header alone") {
  FrameDecoder decoder(299, 32);
  Feed(decoder, {"\x2c\x01\0\0", 4});
  CHECK_ERROR(decoder.Next(), kInvalidArgument, "claims 300 bytes; the limit is 299");
}

TEST_CASE("A socket's path is refused rather than cut short") {
  const Scratch scratch;
  const std::string longest = scratch.Path(std::string(107 - scratch.path().size() - 1, 's'));
  const auto file = VALUE(SocketFile::Bind(longest, 0600));
  REQUIRE_OK(Socket::Connect(longest));
  CHECK_ERROR(SocketFile::Bind(longest + "s", 0600), kInvalidArgument,
              "108 bytes; Linux allows 107");
  CHECK_ERROR(Socket::Connect(longest + "s"), kInvalidArgument, "108 bytes");
}

TEST_CASE("Binding never replaces a file that is not a socket") {
  const Scratch scratch;
  const std::string path = scratch.Write("notes", "precious");
  CHECK_ERROR(SocketFile::Bind(path, 0600), kFailedPrecondition, "is not a socket");
  CHECK(ReadFile(path) == "precious");
}

}  // namespace exampled::ipc
