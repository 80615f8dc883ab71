#include "cli/context.h"

#include <memory>

#include "client/cpp/channel.h"

namespace exampled::cli {

StatusOr<Client> Context::ConnectWithProgress(const std::string& verb) const {
  ASSIGN_OR_RETURN(Client client, Connect());
  if (::isatty(STDERR_FILENO) != 0) {
    client.OnProgress([progress = std::make_shared<Progress>(verb, true)](
                          uint64_t done, uint64_t total) { progress->Update(done, total); });
  }
  return client;
}

StatusOr<wire::Reply> Context::Call(wire::Request& request) const {
  Channel channel(options);
  // Like Client::Connect, this fails at once if no daemon is listening.
  RETURN_IF_ERROR(channel.Connect());
  ASSIGN_OR_RETURN(Received received, channel.Call(request));
  return std::move(received.reply);
}

}  // namespace exampled::cli
