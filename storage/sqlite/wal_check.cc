// This file parses SQLite's write-ahead log, whose checksums are stored big-endian.
#include "storage/sqlite/wal_check.h"

#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <string_view>

#include "base/bytes.h"
#include "base/files.h"
#include "storage/sqlite/format.h"

namespace exampled::storage {
namespace {

constexpr size_t kHeaderBytes = 32;
constexpr size_t kHeaderSaltOffset = 16;
constexpr size_t kHeaderSumOffset = 24;
constexpr size_t kFrameSaltOffset = 8;
constexpr size_t kFrameSumOffset = 16;

struct Sum {
  static Sum At(const char* stored) {
    return {LoadBigEndian32(stored), LoadBigEndian32(stored + 4)};
  }

  Sum Plus(std::string_view bytes) const {
    Sum sum = *this;
    for (size_t i = 0; i < bytes.size(); i += 8) {
      sum.first += Load<uint32_t>(&bytes[i]) + sum.second;
      sum.second += Load<uint32_t>(&bytes[i + 4]) + sum.first;
    }
    return sum;
  }

  bool operator==(const Sum&) const = default;

  uint32_t first = 0;
  uint32_t second = 0;
};

std::string DamageFlagPath(const std::string& database_path) {
  return database_path + "-wal.damaged";
}

bool IsDamaged(const std::string& database_path) {
  std::ifstream log(database_path + "-wal", std::ios::binary);
  std::string header(kHeaderBytes, 0);
  log.read(header.data(), std::ssize(header));
  Sum sum = Sum::At(&header[kHeaderSumOffset]);
  if (sum != Sum().Plus({header.data(), kHeaderSumOffset})) return false;

  bool broken = false;
  bool after_commit = false;
  for (std::string frame(kWalFrameHeaderBytes + kPageBytes, 0);
       log.read(frame.data(), std::ssize(frame));) {
    const Sum expected =
        sum.Plus({frame.data(), kFrameSaltOffset}).Plus({&frame[kWalFrameHeaderBytes], kPageBytes});
    sum = Sum::At(&frame[kFrameSumOffset]);
    const bool sound = sum == expected && Load<uint64_t>(&frame[kFrameSaltOffset]) ==
                                              Load<uint64_t>(&header[kHeaderSaltOffset]);
    if (broken && after_commit && sound) return true;
    broken |= !sound;
    after_commit = sound && Load<uint32_t>(&frame[kFrameCommitOffset]) != 0;
  }
  return false;
}

}  // namespace

Status CheckWal(const std::string& database_path) {
  const std::string marker = DamageFlagPath(database_path);
  if (::access(marker.c_str(), F_OK) != 0) {
    if (!IsDamaged(database_path)) return OkStatus();
    if (!std::ofstream(marker)) return SystemError(errno, "cannot note that the log is damaged");
    RETURN_IF_ERROR(SyncParent(marker));
  }
  return DataLoss("the store is damaged: its log fails a checksum, with commits after that");
}

void ClearWalDamage(const std::string& database_path) {
  ::unlink(DamageFlagPath(database_path).c_str());
}

}  // namespace exampled::storage
