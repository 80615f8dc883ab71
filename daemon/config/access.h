// Who may do what. Root and the daemon's own user may do anything; anyone else, only what the
// configuration grants.
#pragma once

#include <string_view>

#include "base/message_declarations.h"
#include "daemon/config/config.h"
#include "ipc/server/connection.h"

namespace exampled::daemon {

enum class Right {
  kRead,
  kWrite,
  kManage,
  kAny,  // Of those three: enough to know that the collection exists.
};

bool IsAdmin(const ipc::Peer& peer);
bool May(const Config& config, const ipc::Peer& peer, Right right, std::string_view collection);

// The one check that every request passes. A refusal is the same whether or not its subject exists.
Status Authorize(const Config& config, const ipc::Peer& peer, const wire::Request& request);

// Whether the peer may do anything at all.
bool HasAnyRight(const Config& config, const ipc::Peer& peer);
Status NoRights(const ipc::Peer& peer);
// Whether anyone but an admin may.
bool GrantsAnything(const Config& config);

}  // namespace exampled::daemon
