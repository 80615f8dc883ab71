// Checks of power, temperature and disk space, which decide whether a worker or a trainer may run.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace exampled {

// The state that the device must be in. A field that is unset requires nothing.
struct Conditions {
  bool on_mains = false;
  std::optional<int> min_battery_percent;
  std::optional<int> max_temperature_celsius;
  std::optional<uint64_t> min_free_disk_bytes;
};

// Describes the conditions that do not hold, or returns an empty string if all do. The text
// continues a sentence that starts with "waits for", as in "mains power and 50% of battery (now
// 31%)". A device with no battery counts as on mains, and one with no sensor as cool enough.
// `sysfs` is "/sys" outside tests. Only the attributes that `conditions` needs are read.
std::string UnmetConditions(const Conditions& conditions, const std::string& sysfs,
                            uint64_t free_disk_bytes);

}  // namespace exampled
