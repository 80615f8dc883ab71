#include "base/names.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <exampled/limits.h>

#include "base/text.h"

namespace exampled {

bool EndsLikeIdentity(std::string_view text) {
  constexpr size_t kHistoryBytes = 1 + kMintedPrefix.size() + 16;
  const size_t slash = text.find_last_not_of("0123456789");
  return slash != text.npos && slash >= kHistoryBytes && slash + 1 < text.size() &&
         text[slash] == '/' && text[slash - kHistoryBytes] == '/' &&
         text.substr(slash - kHistoryBytes + 1).starts_with(kMintedPrefix);
}

Status CheckName(std::string_view kind, std::string_view name) {
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '-' || c == '.';
  };
  if (!name.empty() && name.size() <= kMaxNameBytes && name[0] != '-' && name[0] != '.' &&
      std::all_of(name.begin(), name.end(), allowed)) {
    return OkStatus();
  }
  return InvalidArgument(
      "{} is not a valid {} name: use 1 to {} letters, digits, '_', '-' and '.', and do not start "
      "with '-' or '.'",
      Quote(name), kind, kMaxNameBytes);
}

Status CheckTokenSize(size_t bytes) {
  if (bytes <= kMaxTokenBytes) return OkStatus();
  return InvalidArgument("has a token of {} bytes; the limit is {}", Commas(bytes),
                         Commas(kMaxTokenBytes));
}

}  // namespace exampled
