// A CRC-32C in the last four bytes of each page of the database's file, which SQLite is told to
// leave alone. It vouches for every row of every table, and for the page being in its own place.
//
// Overflow pages go without: their records have checksums of their own, so that damage costs one
// record and not its chunk. A checksum of zero means that there is none, as in a page which another
// program has moved from the log into the file.
#pragma once

#include <cstdint>
#include <span>

namespace exampled::storage {

// Each takes a whole page, and its offset in the file.
void StampPage(std::span<char> page, int64_t offset);

// If the page is as written, clears its checksum and returns true.
bool UnstampPage(std::span<char> page, int64_t offset);

// If one flipped bit is all that is wrong with the page, flips it back.
void MendPage(std::span<char> page, int64_t offset);

}  // namespace exampled::storage
