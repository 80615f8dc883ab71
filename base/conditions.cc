#include "base/conditions.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>
#include <vector>

#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include "base/folder.h"
#include "base/text.h"

namespace exampled {
namespace {

namespace fs = std::filesystem;

// This is in thousandths of a degree. Unconnected sensors report values such as 255 degrees.
constexpr int64_t kHottestPlausible = 200'000;

// Returns an empty string if the attribute is missing or its driver cannot answer just now.
std::string Text(const fs::path& attribute) {
  std::string line;
  std::getline(std::ifstream(attribute), line);
  return line;
}

std::optional<int64_t> Number(const fs::path& attribute) {
  int64_t number = 0;
  return absl::SimpleAtoi(Text(attribute), &number) ? std::optional(number) : std::nullopt;
}

// The sysfs folders of the device's power supplies.
struct Supplies {
  std::vector<fs::path> batteries;
  std::vector<fs::path> chargers;
};

Supplies FindSupplies(const fs::path& sysfs) {
  Supplies supplies;
  for (const fs::path& supply : FolderEntries(sysfs / "class/power_supply")) {
    // A mouse's battery does not power the device.
    if (Text(supply / "scope") == "Device") continue;
    const std::string type = Text(supply / "type");
    // `present` is 0 for an empty battery bay, but for some chargers it means unplugged.
    if (type != "Battery" && type != "UPS") {
      supplies.chargers.push_back(supply);
    } else if (Number(supply / "present") != 0) {
      supplies.batteries.push_back(supply);
    }
  }
  return supplies;
}

bool OnMains(const Supplies& supplies) {
  if (supplies.batteries.empty()) return true;
  for (const fs::path& charger : supplies.chargers) {
    if (Number(charger / "online") > 0 && Number(charger / "present") != 0) return true;
  }
  // Not every charger is listed in sysfs, so we also look at the batteries' status.
  bool charging = false;
  for (const fs::path& battery : supplies.batteries) {
    const std::string status = Text(battery / "status");
    if (status == "Discharging") return false;
    charging |= status == "Charging";
  }
  return charging || supplies.chargers.empty();
}

// Some batteries report only a coarse level.
std::optional<int64_t> PercentOfLevel(std::string_view level) {
  constexpr std::pair<std::string_view, int64_t> kLevels[] = {
      {"Critical", 0}, {"Low", 10}, {"Normal", 50}, {"High", 80}, {"Full", 100}};
  for (const auto& [name, percent] : kLevels) {
    if (name == level) return percent;
  }
  return std::nullopt;
}

// Returns the average charge of all batteries, weighted by size if all report it in one unit.
std::optional<int> BatteryPercent(const Supplies& supplies) {
  double percents = 0;
  double weighted = 0;
  double sizes = 0;
  int count = 0;
  bool all_sized = true;
  std::set<std::string> units;
  for (const fs::path& battery : supplies.batteries) {
    const std::string unit = Number(battery / "energy_full") ? "energy" : "charge";
    const int64_t size = Number(battery / (unit + "_full")).value_or(0);
    std::optional<int64_t> percent = Number(battery / "capacity");
    if (!percent && size > 0) {
      if (const auto now = Number(battery / (unit + "_now"))) percent = *now * 100 / size;
    }
    if (!percent) percent = PercentOfLevel(Text(battery / "capacity_level"));
    if (!percent) continue;
    ++count;
    percents += *percent;
    weighted += *percent * size;
    sizes += size;
    units.insert(unit);
    all_sized &= size > 0 && units.size() == 1;
  }
  if (count == 0) return std::nullopt;
  return static_cast<int>(all_sized ? weighted / sizes : percents / count);
}

// Returns the highest reading of the attributes temp and temp*_input in a class of devices, in
// thousandths of a degree.
std::optional<int64_t> Hottest(const fs::path& devices) {
  std::optional<int64_t> hottest;
  for (const fs::path& device : FolderEntries(devices)) {
    for (const fs::path& attribute : FolderEntries(device)) {
      const std::string name = attribute.filename();
      if (name != "temp" && !(name.starts_with("temp") && name.ends_with("_input"))) continue;
      // A sensor that is disconnected says so, and its reading means nothing.
      if (Number(device / (name.substr(0, name.find('_')) + "_fault")) == 1) continue;
      const std::optional<int64_t> reading = Number(attribute);
      if (reading <= kHottestPlausible) hottest = std::max(hottest, reading);
    }
  }
  return hottest;
}

}  // namespace

std::string UnmetConditions(const Conditions& conditions, const std::string& sysfs,
                            uint64_t free_disk_bytes) {
  const fs::path root = sysfs;
  std::vector<std::string> unmet;
  if (conditions.on_mains && !OnMains(FindSupplies(root))) unmet.emplace_back("mains power");
  if (const auto least = conditions.min_battery_percent) {
    if (const auto now = BatteryPercent(FindSupplies(root)); now && *now < *least) {
      unmet.push_back(fmt::format("{}% of battery (now {}%)", *least, *now));
    }
  }
  if (const auto most = conditions.max_temperature_celsius) {
    // A machine with thermal zones may still report its processor only under hwmon.
    const auto now = std::max(Hottest(root / "class/thermal"), Hottest(root / "class/hwmon"));
    if (now && *now > *most * int64_t{1000}) {
      unmet.push_back(fmt::format("{} °C or less (now {:.1f} °C)", *most, *now / 1000.0));
    }
  }
  if (const auto least = conditions.min_free_disk_bytes; least && free_disk_bytes < *least) {
    unmet.push_back(
        fmt::format("{} of free disk (now {})", ByteSize(*least), ByteSize(free_disk_bytes)));
  }
  return absl::StrJoin(unmet, " and ");
}

}  // namespace exampled
