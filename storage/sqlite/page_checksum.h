// A CRC-32C in the last four bytes of each page of the database's file, which SQLite is told to
// leave alone. It vouches for the page's bytes, and for its being in its own place.
//
// Pages in the log have zero there. So zero means that there is no checksum, as in a page which
// another program has moved from the log into the file.
#pragma once

#include <cstdint>
#include <span>

namespace exampled::storage {

// Each takes a whole page, and its offset in the file.
void SetPageChecksum(std::span<char> page, int64_t offset);

// Clears the page's checksum, and returns whether the page was as written.
bool VerifyAndClearChecksum(std::span<char> page, int64_t offset);

// If one flipped bit is all that is wrong with the page, flips it back.
void RepairBitFlip(std::span<char> page, int64_t offset);

}  // namespace exampled::storage
