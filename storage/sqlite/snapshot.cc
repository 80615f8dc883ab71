#include "storage/sqlite/snapshot.h"

#include <fcntl.h>

#include <algorithm>

#include "storage/sqlite/format.h"
#include "storage/sqlite/page_checksum.h"
#include "storage/sqlite/store_file.h"

namespace exampled::storage {

Status Snapshot::Read(std::span<char> to) {
  std::string copy;
  for (; !to.empty(); to = to.subspan(kPageBytes), read_until_ += kPageBytes) {
    RETURN_IF_ERROR(cancelled_);
    const std::span<char> page = to.first(kPageBytes);
    const auto saved = saved_at_.find(read_until_);
    const bool read = saved == saved_at_.end()
                          ? db_.ReadFile(read_until_, page)
                          : ::pread(saved_.get(), page.data(), page.size(),
                                    static_cast<off_t>(saved->second)) == std::ssize(page);
    if (!read) return DataLoss("the store's file cannot be read");
    copy.assign(page.data(), page.size());
    damaged_ |= !VerifyAndClearChecksum(copy, static_cast<int64_t>(read_until_));
  }
  return OkStatus();
}

void Snapshot::Save(uint64_t begin, uint64_t end, const std::string& temporary_path) {
  for (uint64_t offset = std::max(begin / kPageBytes * kPageBytes, read_until_);
       offset < std::min(end, bytes_) && cancelled_.ok(); offset += kPageBytes) {
    const auto [slot, is_new] = saved_at_.try_emplace(offset, saved_at_.size() * kPageBytes);
    if (!is_new) continue;
    if (!saved_) {
      saved_ = Descriptor(::open(temporary_path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
      ::unlink(temporary_path.c_str());
    }
    std::string page(kPageBytes, 0);
    if (!db_.ReadFile(offset, page)) {
      Cancel("failed, because the store's file cannot be read");
    } else if (::pwrite(saved_.get(), page.data(), page.size(), static_cast<off_t>(slot->second)) !=
               std::ssize(page)) {
      Cancel(kBackupOutOfRoom);
    }
  }
}

void Snapshot::Cancel(std::string_view reason) {
  cancelled_.Update(Aborted("the backup {}; start it again", reason));
  saved_ = {};
  saved_at_.clear();
}

Snapshots::Snapshots(Database& db, std::string temporary_path)
    : db_(db), temporary_path_(std::move(temporary_path)) {
  db_.file().set_before_change([this](uint64_t begin, uint64_t end) {
    for (const auto& each : snapshots_) {
      if (const auto snapshot = each.lock()) snapshot->Save(begin, end, temporary_path_);
    }
  });
}

Snapshots::~Snapshots() { db_.file().set_before_change(nullptr); }

std::shared_ptr<Snapshot> Snapshots::Take(uint64_t bytes) {
  std::erase_if(snapshots_, [](const auto& each) { return each.expired(); });
  auto snapshot = std::make_shared<Snapshot>(db_, bytes);
  snapshots_.push_back(snapshot);
  return snapshot;
}

void Snapshots::Cancel(std::string_view reason) {
  for (const auto& each : snapshots_) {
    if (const auto snapshot = each.lock()) snapshot->Cancel(reason);
  }
}

uint64_t Snapshots::saved_bytes() const {
  uint64_t pages = 0;
  for (const auto& each : snapshots_) {
    if (const auto snapshot = each.lock()) pages += snapshot->saved_at_.size();
  }
  return pages * kPageBytes;
}

}  // namespace exampled::storage
