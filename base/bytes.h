// Fixed-width integers, as the protocol, the store and TFRecord use them.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace exampled {

static_assert(std::endian::native == std::endian::little, "every format here is little-endian");

// Reads a little-endian value from an address of any alignment. Put and AppendFixed write one.
template <typename T>
T Load(const char* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

// SQLite's files and base64 are the only big-endian formats that we handle.
inline uint32_t LoadBigEndian32(const char* from) {
  return __builtin_bswap32(Load<uint32_t>(from));
}

template <typename T>
void Put(T value, char* to) {
  std::memcpy(to, &value, sizeof value);
}

template <typename T>
void AppendFixed(T value, std::string& to) {
  to.append(reinterpret_cast<const char*>(&value), sizeof value);
}

// SplitMix64's finalizer: a bijection in which every input bit affects every output bit. Stored
// tokens depend on it, so it never changes.
constexpr uint64_t Mix64(uint64_t value) {
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

// Returns a random identifier from the kernel. It is never zero.
uint64_t RandomId();

}  // namespace exampled
