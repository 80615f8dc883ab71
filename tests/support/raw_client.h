#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "exampled/proto/protocol.pb.h"
#include "ipc/socket.h"

namespace exampled {

// Speaks the protocol by the .proto file alone, with protobuf's own parser and none of the library.
class RawClient {
 public:
  explicit RawClient(const std::string& socket, bool greet = true);

  // A request in protobuf's text format.
  static wire::Request Parse(const std::string& text);
  void Send(const wire::Request& request);
  void Send(const std::string& text) { Send(Parse(text)); }
  void SendBytes(std::string_view bytes);

  // Returns how many the socket took without waiting; nothing once the daemon has closed it.
  std::optional<size_t> Offer(std::string_view bytes);

  wire::Reply Receive();
  // Whether the daemon closes the connection without another reply.
  bool Closed();

  template <typename Request>
  wire::Reply Call(const Request& request) {
    Send(request);
    return Receive();
  }

 private:
  ipc::Socket socket_;
};

// OK unless the reply is an Error.
Status StatusOf(const wire::Reply& reply);

}  // namespace exampled
