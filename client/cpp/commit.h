#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "client/cpp/channel.h"

namespace exampled {

// Implements Client::CommitTogether. A state that does not fit in one request is uploaded first.
Status CommitCursors(Channel& channel, std::span<const CursorTokens> cursors,
                     std::optional<std::string_view> state);

}  // namespace exampled
