// A library that tests load into the real daemon with LD_PRELOAD. It puts the folder $DISK_FOLDER
// on a simulated Disk. Once the file $DISK_PLAN exists, it injects the fault that the file names:
//
//   sync N, write N, read N   fails the Nth such call from then on
//   cut N FOLDER              at the Nth sync, writes what a power cut leaves to FOLDER and exits
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "tests/faults/disk.h"

namespace exampled {
namespace {

struct Plan {
  Disk::Effect Decide(const Disk& disk, Disk::Call call) {
    if (what.empty()) std::ifstream(std::getenv("DISK_PLAN")) >> what >> number >> folder;
    const Disk::Call awaited = what == "read"    ? Disk::Call::kRead
                               : what == "write" ? Disk::Call::kWrite
                                                 : Disk::Call::kSync;
    if (what.empty() || call != awaited || ++calls != number) return Disk::Effect::kDone;
    if (what != "cut") return Disk::Effect::kFails;
    std::mt19937 random(number);
    disk.WriteCrashImage(folder, random);
    ::_exit(kPowerCutStatus);
  }

  std::string what;
  int number = 0;
  std::string folder;
  int calls = 0;
};

[[gnu::constructor]] void Install() {
  const char* const folder = std::getenv("DISK_FOLDER");
  if (folder == nullptr) return;
  InstallDisks();
  static Disk disk(folder);
  disk.before = [plan = Plan()](Disk::Call call) mutable { return plan.Decide(disk, call); };
}

}  // namespace
}  // namespace exampled
