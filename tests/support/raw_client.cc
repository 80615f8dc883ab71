#include "tests/support/raw_client.h"

#include <sys/socket.h>

#include <google/protobuf/text_format.h>

#include "ipc/frames.h"
#include "tests/support/test.h"

namespace exampled {

using namespace std::chrono_literals;

RawClient::RawClient(const std::string& socket, bool greet)
    : socket_(VALUE(ipc::Socket::Connect(socket))) {
  if (greet) REQUIRE(Call("id: 1 hello { version: 1 }").hello().version() == 1);
}

wire::Request RawClient::Parse(const std::string& text) {
  wire::Request request;
  REQUIRE(google::protobuf::TextFormat::ParseFromString(text, &request));
  return request;
}

void RawClient::Send(const wire::Request& request) { SendBytes(EncodeFrame(request)); }

void RawClient::SendBytes(std::string_view bytes) { socket_.Send(bytes).IgnoreError(); }

std::optional<size_t> RawClient::Offer(std::string_view bytes) {
  const ssize_t sent =
      ::send(socket_.fd(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  if (sent < 0 && errno != EAGAIN) return std::nullopt;
  return std::max<ssize_t>(sent, 0);
}

wire::Reply RawClient::Receive() {
  const std::optional<ipc::Frame> frame = VALUE(socket_.Receive(ipc::After(60s)));
  REQUIRE(frame);
  wire::Reply reply;
  REQUIRE(reply.ParseFromString(std::string(frame->bytes())));
  return reply;
}

bool RawClient::Closed() { return absl::IsUnavailable(socket_.Receive(ipc::After(60s)).status()); }

Status StatusOf(const wire::Reply& reply) {
  return reply.has_error() ? FromWire(reply.error()) : OkStatus();
}

}  // namespace exampled
