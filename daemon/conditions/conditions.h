// Whether the device can afford a scheduled run of a worker.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace exampled::daemon {

struct Conditions {
  bool on_mains = false;
  std::optional<int> min_battery_percent;
  std::optional<int> max_temperature_celsius;
  std::optional<uint64_t> min_free_disk_bytes;
};

// What is missing, reading on from "waits for": "mains power and 50% of battery (now 31%)". Empty
// if nothing is. A device with no battery is on mains, and one with no sensor is cool enough.
// `sysfs` is "/sys" outside tests; only what `conditions` asks about is read.
std::string UnmetConditions(const Conditions& conditions, const std::string& sysfs,
                            uint64_t free_disk_bytes);

}  // namespace exampled::daemon
