#include "base/conditions.h"

#include <map>

#include "tests/support/files.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

struct Device {
  void Supply(const std::string& name, const std::map<std::string, std::string>& attributes) const {
    for (const auto& [key, value] : attributes) {
      sysfs.Write(fmt::format("class/power_supply/{}/{}", name, key), value + "\n");
    }
  }
  std::string Unmet(const Conditions& conditions) const {
    return UnmetConditions(conditions, sysfs.path(), 1 << 20);
  }

  Scratch sysfs;
};

TEST_CASE_METHOD(Device, "a device with no battery of its own and no sensor meets the conditions") {
  const Conditions all = {true, 50, 40, 1 << 20};
  CHECK(Unmet(all).empty());
  Supply("mouse", {{"type", "Battery"}, {"scope", "Device"}, {"capacity", "5"}});
  Supply("bay", {{"type", "Battery"}, {"present", "0"}, {"capacity", "0"}});
  Supply("usb", {{"type", "USB"}, {"online", "0"}});
  CHECK(Unmet(all).empty());
}

TEST_CASE_METHOD(Device, "any charger that is online gives mains power") {
  Supply("BAT0", {{"type", "Battery"}, {"status", "Unknown"}});
  Supply("AC", {{"type", "Mains"}, {"online", "0"}});
  CHECK(Unmet({}).empty());
  CHECK(Unmet({.on_mains = true}) == "mains power");
  Supply("usb", {{"type", "USB"}, {"online", "2"}});
  CHECK(Unmet({.on_mains = true}).empty());
}

TEST_CASE_METHOD(Device, "the battery tells of mains power where no charger is listed") {
  Supply("BAT0", {{"type", "Battery"}, {"status", "Discharging"}});
  CHECK(Unmet({.on_mains = true}) == "mains power");
  Supply("BAT0", {{"status", "Full"}});
  CHECK(Unmet({.on_mains = true}).empty());
}

TEST_CASE_METHOD(Device, "several batteries count by their sizes") {
  Supply("BAT0", {{"type", "Battery"}, {"capacity", "20"}});
  Supply("BAT1", {{"type", "Battery"}, {"energy_now", "1000"}, {"energy_full", "1000"}});
  CHECK(Unmet({.min_battery_percent = 60}).empty());
  Supply("BAT0", {{"energy_full", "3000"}});
  CHECK(Unmet({.min_battery_percent = 60}) == "60% of battery (now 40%)");
}

TEST_CASE_METHOD(Device, "the hottest plausible sensor gives the temperature") {
  sysfs.Write("class/hwmon/hwmon0/temp1_input", "41000\n");
  sysfs.Write("class/hwmon/hwmon0/temp1_crit", "99000\n");
  CHECK(Unmet({.max_temperature_celsius = 40}) == "40 °C or less (now 41.0 °C)");
  sysfs.Write("class/thermal/thermal_zone0/temp", "30000\n");
  sysfs.Write("class/thermal/thermal_zone1/temp", "52500\n");
  sysfs.Write("class/thermal/thermal_zone2/temp", "255000\n");
  sysfs.Write("class/thermal/thermal_zone3/temp", "");
  CHECK(Unmet({.max_temperature_celsius = 53}).empty());
  CHECK(Unmet({.max_temperature_celsius = 52, .min_free_disk_bytes = 2 << 20}) ==
        "52 °C or less (now 52.5 °C) and 2.0 MiB of free disk (now 1.0 MiB)");
}

TEST_CASE_METHOD(Device, "a hot processor is noticed beside a cool thermal zone") {
  sysfs.Write("class/thermal/thermal_zone0/temp", "30000\n");
  sysfs.Write("class/hwmon/hwmon2/temp3_input", "88000\n");
  CHECK(Unmet({.max_temperature_celsius = 60}) == "60 °C or less (now 88.0 °C)");
}

TEST_CASE_METHOD(Device, "a sensor that reports a fault is left out") {
  sysfs.Write("class/hwmon/hwmon0/temp2_input", "127000\n");
  sysfs.Write("class/hwmon/hwmon0/temp2_fault", "1\n");
  CHECK(Unmet({.max_temperature_celsius = 60}).empty());
  sysfs.Write("class/hwmon/hwmon0/temp2_fault", "0\n");
  CHECK(!Unmet({.max_temperature_celsius = 60}).empty());
}

TEST_CASE_METHOD(Device, "batteries whose sizes have different units count alike") {
  Supply("BAT0", {{"type", "Battery"}, {"capacity", "10"}, {"energy_full", "50000000"}});
  Supply("BAT1", {{"type", "Battery"}, {"capacity", "90"}, {"charge_full", "4000000"}});
  CHECK(Unmet({.min_battery_percent = 50}).empty());
  CHECK(!Unmet({.min_battery_percent = 51}).empty());
}

TEST_CASE_METHOD(Device, "a charger that is not present is unplugged") {
  Supply("BAT0", {{"type", "Battery"}, {"status", "Not charging"}});
  Supply("usb", {{"type", "USB"}, {"present", "0"}, {"online", GENERATE("0", "1")}});
  CHECK(Unmet({.on_mains = true}) == "mains power");
  Supply("usb", {{"present", "1"}, {"online", "1"}});
  CHECK(Unmet({.on_mains = true}).empty());
}

TEST_CASE_METHOD(Device, "a battery's level counts only where it gives no figure") {
  Supply("BAT0", {{"type", "Battery"}, {"capacity_level", "Unknown"}});
  CHECK(Unmet({.min_battery_percent = 20}).empty());
  Supply("BAT0", {{"capacity_level", "Low"}});
  CHECK(Unmet({.min_battery_percent = 20}) == "20% of battery (now 10%)");
  Supply("BAT0", {{"capacity", "25"}});
  CHECK(Unmet({.min_battery_percent = 20}).empty());
}

}  // namespace
}  // namespace exampled
