// The rules for names and sizes that clients check early and the daemon checks again.
#pragma once

#include <string_view>

#include <exampled/record_view.h>

#include "proto/status.h"

namespace exampled {

// How every token that the daemon mints begins.
inline constexpr std::string_view kMintedPrefix = "ex1.";

// Empty and minted tokens count as absent.
inline bool HasOwnToken(const RecordView& record) {
  return !record.token.empty() && !record.token.starts_with(kMintedPrefix);
}

// `kind` is what the name is for, such as "collection". Valid names are safe in paths and logs.
Status CheckName(std::string_view kind, std::string_view name);

// The message reads on from the record's name, as ValidateExample's do.
Status CheckTokenSize(size_t bytes);

Status CheckStateSize(size_t bytes);

}  // namespace exampled
