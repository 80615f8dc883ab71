#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "exampled/proto/protocol.pb.h"
#include "ipc/socket.h"

namespace exampled {

// A minimal client that follows the .proto file alone. It uses protobuf's own parser, and not the
// client library.
class RawClient {
 public:
  explicit RawClient(const std::string& socket, bool greet = true);

  // Parses a request in protobuf's text format.
  static wire::Request Parse(const std::string& text);
  void Send(const wire::Request& request);
  void Send(const std::string& text) { Send(Parse(text)); }
  void SendBytes(std::string_view bytes);

  // Sends without blocking. Returns how many bytes the socket accepted, or nothing if the daemon
  // has closed the connection.
  std::optional<size_t> Offer(std::string_view bytes);

  wire::Reply Receive();
  // Returns whether the daemon closes the connection without another reply.
  bool Closed();

  template <typename Request>
  wire::Reply Call(const Request& request) {
    Send(request);
    return Receive();
  }

 private:
  ipc::Socket socket_;
};

// Returns the reply's error, or OK if it has none.
Status StatusOf(const wire::Reply& reply);

}  // namespace exampled
