// Access control. Root and the daemon's own user are admins, and may do anything. Anyone else may
// do only what the configuration grants.
#pragma once

#include <string_view>

#include "base/message_declarations.h"
#include "daemon/config/config.h"
#include "ipc/server/connection.h"

namespace exampled::daemon {

// A permission on a collection.
enum class Right {
  kRead,
  kWrite,
  kManage,
  kAny,  // Any of the three above, which is enough to learn that the collection exists.
};

bool IsAdmin(const ipc::Peer& peer);
bool May(const Config& config, const ipc::Peer& peer, Right right, std::string_view collection);

// Checks that the peer may make this request. Every request that has a handler goes through it. A
// refusal looks the same whether or not the collection, worker or run exists.
Status Authorize(const Config& config, const ipc::Peer& peer, const wire::Request& request);

// Returns whether the peer may do anything at all.
bool HasAnyRight(const Config& config, const ipc::Peer& peer);
Status NoRights(const ipc::Peer& peer);
// Returns whether the configuration grants a right to any user or group.
bool GrantsAnything(const Config& config);

}  // namespace exampled::daemon
