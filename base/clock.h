// The two clocks, in milliseconds.
#pragma once

#include <chrono>
#include <cstdint>
#include <ctime>

namespace exampled {

inline int64_t ReadClockMs(clockid_t clock) {
  timespec time{};
  ::clock_gettime(clock, &time);
  return int64_t{time.tv_sec} * 1000 + time.tv_nsec / 1'000'000;
}

// The time since 1970, as far as the device knows. It can jump in either direction.
inline int64_t WallClockMs() { return ReadClockMs(CLOCK_REALTIME); }

// The time since the device booted, including any time asleep. It never jumps.
inline std::chrono::milliseconds Uptime() {
  return std::chrono::milliseconds(ReadClockMs(CLOCK_BOOTTIME));
}

}  // namespace exampled
