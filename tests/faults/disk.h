// A simulated disk under SQLite, which can fail calls and lose power. The files are real, and the
// disk tracks which of their changes have not been synced.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <vector>

namespace exampled {

// The exit status of a process whose power is cut.
inline constexpr int kPowerCutStatus = 99;

// Makes the VFS that every Disk uses SQLite's default. Call it before anything opens a database.
void InstallDisks();

// A simulated disk for the files of one folder. Only one may exist at a time.
class Disk {
 public:
  enum class Call { kRead, kWrite, kSync };
  // The outcome of a call.
  enum class Effect {
    kDone,
    // A write stops halfway. A sync loses the changes that it was to save, though they can still be
    // read, as on Linux.
    kFails,
    kFull,    // A write finds no room.
    kKilled,  // Nothing happens: the process has been killed.
  };

  explicit Disk(std::string folder);
  Disk(const Disk&) = delete;
  ~Disk();

  // This is called before each call, and decides its outcome. Truncating counts as writing. It may
  // use databases in other folders.
  std::function<Effect(Call)> before = [](Call /*call*/) { return Effect::kDone; };

  // Writes to the folder `to` what a power cut now might leave. Of the unsynced changes, the copy
  // has none, or the first so many, or arbitrary sectors in any sequence, some of them garbled.
  void WriteCrashImage(const std::string& to, std::mt19937& random) const;

  // If set, connections from now on get synchronous=NORMAL, whatever they ask for.
  bool force_synchronous_normal = false;

 private:
  friend struct DiskVfs;

  // A write or, if it has no bytes, a truncation.
  struct Change {
    size_t offset = 0;
    std::string bytes;
  };
  struct File {
    std::string safe;
    std::vector<Change> unsynced;
    bool removed = false;
  };

  File& Track(const std::string& path);
  static void Apply(const Change& change, std::string& content);

  std::string folder_;
  std::map<std::string, File> files_;
};

}  // namespace exampled
