#pragma once

#include <list>
#include <map>
#include <memory>
#include <optional>

#include "daemon/session/session.h"
#include "daemon/session/session_context.h"
#include "ipc/server/connection.h"

namespace exampled::daemon {

// The daemon's listener. It admits clients within the connection limits, and owns their sessions.
class Acceptor {
 public:
  // `on_session_end` is called whenever a session has ended.
  Acceptor(SessionContext& context, ipc::Callback on_session_end);

  Status Open(Descriptor socket);
  // Stops accepting connections, and ends every session.
  void Close();
  bool empty() const { return sessions_.empty(); }

  // Ends the calls and sessions that the new configuration no longer allows.
  void NoteReload();

 private:
  void Accept(std::unique_ptr<ipc::Connection> connection);
  Status Admit(const ipc::Peer& peer) const;

  SessionContext& context_;
  ipc::Callback on_session_end_;
  size_t connection_limit_;
  std::unique_ptr<ipc::Listener> listener_;
  std::list<std::optional<Session>> sessions_;
  std::map<uid_t, size_t> by_user_;
};

}  // namespace exampled::daemon
