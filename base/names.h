// The rules for names and sizes that clients check early and the daemon checks again.
#pragma once

#include <string_view>

#include <exampled/record_view.h>

#include "base/status.h"

namespace exampled {

// Every token that the daemon mints, which means generates itself, starts with this.
inline constexpr std::string_view kMintedPrefix = "ex1.";

// Returns whether the record has a token that its producer chose, and not an empty or minted one.
inline bool HasOwnToken(const RecordView& record) {
  return !record.token.empty() && !record.token.starts_with(kMintedPrefix);
}

// Returns whether the text ends as a record's identity does: ORIGIN/ex1.HISTORY/POSITION. See
// Read.origin in protocol.proto.
bool EndsLikeIdentity(std::string_view text);

// Checks a name. `kind` says what it names, such as "collection". A name that passes is safe in
// paths and logs.
Status CheckName(std::string_view kind, std::string_view name);

// The caller puts a subject such as "record 412" in front of the error.
Status CheckTokenSize(size_t bytes);

}  // namespace exampled
