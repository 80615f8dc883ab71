// The two clocks.
#pragma once

#include <chrono>
#include <cstdint>
#include <ctime>

namespace exampled {

// On 32-bit Debian 12, std::chrono::system_clock ends in 2038, and this does not.
inline std::chrono::nanoseconds ReadClock(clockid_t clock) {
  timespec time{};
  ::clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

// The time since 1970, as far as the device knows. It can jump in either direction.
inline int64_t WallClockMs() { return ReadClock(CLOCK_REALTIME) / std::chrono::milliseconds(1); }

// The time since the device booted, including any time asleep. It never jumps.
inline std::chrono::milliseconds Uptime() {
  return std::chrono::floor<std::chrono::milliseconds>(ReadClock(CLOCK_BOOTTIME));
}

}  // namespace exampled
