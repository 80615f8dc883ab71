// Page checksums. Each page of the database file has a CRC-32C in its last four bytes, which SQLite
// is told to leave alone. The checksum covers the page's bytes and its number, so a misplaced page
// fails it too.
//
// Pages in the write-ahead log have zero there. So zero means that there is no checksum, as in a
// page that another program has checkpointed into the file.
#pragma once

#include <cstdint>
#include <span>

namespace exampled::storage {

// Each of these functions takes a whole page, and its byte offset in the file.
void SetPageChecksum(std::span<char> page, int64_t offset);

// Clears the page's checksum, and returns whether the page was as written.
bool VerifyAndClearChecksum(std::span<char> page, int64_t offset);

// If one flipped bit is all that is wrong with the page, flips it back.
void RepairBitFlip(std::span<char> page, int64_t offset);

}  // namespace exampled::storage
