// A disk under SQLite that can fail calls and lose power. Files are real; it remembers which of
// their changes no sync has made safe.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <vector>

namespace exampled {

// What a process ends with when its power is cut.
inline constexpr int kPowerCutStatus = 99;

// Makes the VFS of every Disk the default. Call it before anything opens a database.
void InstallDisks();

// Acts on the files of one folder, for as long as it lives. There is one at a time.
class Disk {
 public:
  enum class Call { kRead, kWrite, kSync };
  // What becomes of a call.
  enum class Fate {
    kDone,
    // A write gets halfway. A sync loses what it was to save, though that can still be read, as
    // Linux has it.
    kFails,
    kFull,     // A write finds no room.
    kTooLate,  // Nothing happens: the process has been killed.
  };

  explicit Disk(std::string folder);
  Disk(const Disk&) = delete;
  ~Disk();

  // Asked before each call. Truncating counts as writing. It may use other folders' databases.
  std::function<Fate(Call)> before = [](Call /*call*/) { return Fate::kDone; };

  // Writes to another folder what a power cut now might leave. Of the changes that are not synced,
  // it has none, the first so many, or any sectors at all, in any order and some of them garbled.
  void Wreck(const std::string& to, std::mt19937& random) const;

  // Gives connections from now on synchronous=NORMAL, whatever they ask for.
  bool careless = false;

 private:
  friend struct DiskVfs;

  // A write; or, without bytes, a truncation.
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
